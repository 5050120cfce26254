_BASE_: full.yaml
MODEL:
  TQF:
    PARTS:
      TRAJECTORY_FUSION: False
OUTPUT_DIR: output/tqf_ablations/no_trajectory_fusion
