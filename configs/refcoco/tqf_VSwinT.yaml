# The first stage of Table 1.
_BASE_: ../Base-TQF-VSwinT.yaml
DATASETS:
  TRAIN: [refcoco_train, refcoco+_train, refcocog_train]
  TEST: []
SOLVER:
  MAX_ITER: 300000
OUTPUT_DIR: output/refcoco/tqf_VSwinT
