# The full-width model on the generated data, at that data's own size.
_BASE_: Base-DMA.yaml
MODEL:
  DMA:
    LOSS:
      CROSS_ENTROPY_WEIGHT: 5.0
      MATCH_WEIGHT: 2.0
      MISTAKE_COST: 15.0  # every object in a query is a chance to be mistaken
      OBJECT_CLASS_WEIGHT: 0.05
      MOTION_CLASS_WEIGHT: 0.05
DATASETS:
  TRAIN: [motions_train]
  TEST: [motions_val]
EPISODES:
  SUPPORT_FRAMES: 6
  TRAIN:
    SHOTS: 2
    RELATIVES: 0.8
    PASTING: 0.8
  TEST:
    COUNT: 500
INPUT:
  MIN_SIZE_TRAIN: [96]
  MAX_SIZE_TRAIN: 192
  MIN_SIZE_TEST: 96
  MAX_SIZE_TEST: 192
  FRAMES_PER_CLIP: 6
  RANDOM_FLIP: none  # mirrored, a training class could become a held-out one
SOLVER:
  IMS_PER_BATCH: 1
  BASE_LR: 0.0002
  WEIGHT_DECAY: 0.05
  MAX_ITER: 5000
  CHECKPOINT_PERIOD: 100
  CHECKPOINTS_TO_KEEP: 2
OUTPUT_DIR: output/dma_R50
