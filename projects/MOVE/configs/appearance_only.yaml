# Table 6, row I.
_BASE_: full.yaml
MODEL:
  DMA:
    MOTION_EXTRACTOR: none
OUTPUT_DIR: output/move_ablations/appearance_only
