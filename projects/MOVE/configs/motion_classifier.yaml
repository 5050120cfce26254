# Table 7, row II.
_BASE_: full.yaml
MODEL:
  DMA:
    LOSS:
      OBJECT_CLASS_WEIGHT: 0.0
OUTPUT_DIR: output/move_ablations/motion_classifier
