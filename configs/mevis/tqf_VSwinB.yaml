# Table 2, in one stage.
_BASE_: ../Base-TQF-VSwinB.yaml
DATASETS:
  TRAIN: [mevis_train]
  TEST: [mevis_valid_u, mevis_valid]
OUTPUT_DIR: output/mevis/tqf_VSwinB
