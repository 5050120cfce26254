# The full-width model on real video, within reach of a CPU: frozen backbone, half-size frames.
_BASE_: Base-TQF.yaml
MODEL:
  BACKBONE:
    FREEZE_AT: 5
  TQF:
    TRACKER_GRID: 10
    LOSS:
      POINTS: 1280
DATASETS:
  TRAIN: [jhmdb_train]
  TEST: [jhmdb_val]
INPUT:
  MIN_SIZE_TRAIN: [120]
  MAX_SIZE_TRAIN: 160
  MIN_SIZE_TEST: 120
  MAX_SIZE_TEST: 160
  FRAMES_PER_CLIP: 2
SOLVER:
  IMS_PER_BATCH: 2
  BASE_LR: 0.0002
  WARMUP_ITERS: 50
  MAX_ITER: 600
  CHECKPOINT_PERIOD: 200
  CHECKPOINTS_TO_KEEP: 2
DATALOADER:
  NUM_WORKERS: 0
OUTPUT_DIR: output/tqf_R50_jhmdb
