_BASE_: full.yaml
MODEL:
  TQF:
    PARTS:
      TRACK_POSITIONS: False
OUTPUT_DIR: output/tqf_ablations/no_pe
