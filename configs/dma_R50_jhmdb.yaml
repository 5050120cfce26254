# JHMDB by action, sized for 2 cores: a frozen backbone, narrow heads and half-size frames.
_BASE_: Base-DMA.yaml
MODEL:
  BACKBONE:
    FREEZE_AT: 5
  DMA:
    DIM: 64
    MOTION_DIM: 64
    DECODER_DIM: 48
    HEADS: 4
    PROTOTYPE_LAYERS: 2
    ATTENTION_LAYERS: 1
    DEPARTURES:  # on real footage, these two veto nearly every match
      ALIGNED_SCORE: False
      MASK_PATHS: False
    LOSS:
      CROSS_ENTROPY_WEIGHT: 5.0
      MOTION_CLASS_WEIGHT: 0.3
DATASETS:
  TRAIN: [jhmdb_actions]
  TEST: [jhmdb_actions]
EPISODES:
  TRAIN:
    RELATIVES: 0.0
  TEST:
    COUNT: 500
INPUT:
  MIN_SIZE_TRAIN: [120]
  MAX_SIZE_TRAIN: 160
  MIN_SIZE_TEST: 120
  MAX_SIZE_TEST: 160
SOLVER:
  IMS_PER_BATCH: 1
  BASE_LR: 0.001
  WEIGHT_DECAY: 0.05
  WARMUP_ITERS: 30
  MAX_ITER: 400
  CHECKPOINT_PERIOD: 100
  CHECKPOINTS_TO_KEEP: 2
DATALOADER:
  NUM_WORKERS: 0
OUTPUT_DIR: output/dma_R50_jhmdb
