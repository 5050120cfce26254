_BASE_: full.yaml
MODEL:
  TQF:
    PARTS:
      INTRA_FRAME: False
      INTER_FRAME: False
OUTPUT_DIR: output/tqf_ablations/no_iia_ima
