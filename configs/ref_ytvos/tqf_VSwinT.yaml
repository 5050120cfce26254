# Table 1. Ref-DAVIS17 is scored with the same model, unchanged.
_BASE_: ../Base-TQF-VSwinT.yaml
MODEL:
  START_FROM: output/refcoco/tqf_VSwinT/model_final.pth
DATASETS:
  TRAIN: [ref_ytvos_train]
  TEST: [ref_ytvos_valid]
OUTPUT_DIR: output/ref_ytvos/tqf_VSwinT
