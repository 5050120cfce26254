# The full-width model on the generated data, at that data's own size.
_BASE_: Base-TQF.yaml
MODEL:
  TQF:
    TRACKER_GRID: 10
    LOSS:
      POINTS: 1536
DATASETS:
  TRAIN: [shapes_train]
  TEST: [shapes_val]
INPUT:
  MIN_SIZE_TRAIN: [96]
  MAX_SIZE_TRAIN: 192
  MIN_SIZE_TEST: 96
  MAX_SIZE_TEST: 192
  SENTENCES_PER_CLIP: 6
SOLVER:
  IMS_PER_BATCH: 2
  BASE_LR: 0.0002
  MAX_ITER: 5000
  CHECKPOINT_PERIOD: 100
  CHECKPOINTS_TO_KEEP: 2
OUTPUT_DIR: output/tqf_R50
