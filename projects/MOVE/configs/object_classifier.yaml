# Table 7, row III.
_BASE_: full.yaml
MODEL:
  DMA:
    LOSS:
      MOTION_CLASS_WEIGHT: 0.0
OUTPUT_DIR: output/move_ablations/object_classifier
