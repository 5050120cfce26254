_BASE_: full.yaml
MODEL:
  TQF:
    PARTS:
      RELATIVE_POSITIONS: False
OUTPUT_DIR: output/tqf_ablations/no_rpe
