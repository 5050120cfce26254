_BASE_: full.yaml
MODEL:
  TQF:
    PARTS:
      CROSS_MODAL_FUSION: False
OUTPUT_DIR: output/tqf_ablations/no_cross_modal_fusion
