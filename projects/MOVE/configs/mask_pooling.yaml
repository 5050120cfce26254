# Table 5, row I.
_BASE_: full.yaml
MODEL:
  DMA:
    MOTION_EXTRACTOR: mask_pooling
OUTPUT_DIR: output/move_ablations/mask_pooling
