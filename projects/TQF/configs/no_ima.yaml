_BASE_: full.yaml
MODEL:
  TQF:
    PARTS:
      INTER_FRAME: False
OUTPUT_DIR: output/tqf_ablations/no_ima
