# Table 6, row II.
_BASE_: full.yaml
MODEL:
  DMA:
    APPEARANCE: False
OUTPUT_DIR: output/move_ablations/motion_only
