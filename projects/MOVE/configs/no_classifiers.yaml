# Table 7, row I.
_BASE_: full.yaml
MODEL:
  DMA:
    LOSS:
      OBJECT_CLASS_WEIGHT: 0.0
      MOTION_CLASS_WEIGHT: 0.0
OUTPUT_DIR: output/move_ablations/no_classifiers
