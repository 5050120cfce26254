# Table 1, for --eval-only.
_BASE_: ../a2d/tqf_VSwinB.yaml
MODEL:
  WEIGHTS: output/a2d/tqf_VSwinB/model_final.pth
DATASETS:
  TRAIN: []
  TEST: [jhmdb_sentences]
OUTPUT_DIR: output/jhmdb/tqf_VSwinB
