# Table 1. JHMDB-Sentences is scored with the same model, unchanged.
_BASE_: ../Base-TQF-VSwinB.yaml
MODEL:
  START_FROM: output/refcoco/tqf_VSwinB/model_final.pth
DATASETS:
  TRAIN: [a2d_sentences_train]
  TEST: [a2d_sentences_test]
OUTPUT_DIR: output/a2d/tqf_VSwinB
