_BASE_: tqf_R50_ours.yaml
DATASETS:
  TRAIN: [mevis_v2_train]
  TEST: [mevis_v2_valid_u, mevis_v2_valid]
OUTPUT_DIR: output/mevis/tqf_R50_ours_v2
