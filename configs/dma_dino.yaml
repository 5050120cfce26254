# A narrow DMA on a frozen DINOv2, for JHMDB's people. It trains on all 21 actions unless
# EPISODES.TEST_FOLDS holds some out.
_BASE_: Base-DMA.yaml
MODEL:
  BACKBONE:
    NAME: Dino
    WEIGHTS: ""
  DINO:
    DETAIL_CHANNELS: 16
  FPN:
    NORM: ""
  DMA:
    DIM: 32
    MOTION_DIM: 16
    DECODER_DIM: 32
    HEADS: 2
    PROTOTYPES: 7
    PROTOTYPE_LAYERS: 2
    ATTENTION_LAYERS: 1
    MOTION_BLOCKS: 1
    SIGNATURES: True
    CHOOSE_MOVERS: True
    DEPARTURES:
      ALIGNED_SCORE: False  # on real footage, these two veto nearly every match
      MASK_PATHS: False
      RESCORE: False  # choosing movers does it
    LOSS:
      CROSS_ENTROPY_WEIGHT: 5.0
      MATCH_WEIGHT: 0.0  # the score learns from pairs of true masks alone
      MOTION_CLASS_WEIGHT: 0.1
    TEST:
      WINDOW: 48  # JHMDB's actions last 15 to 40 frames
      EXCLUSIVE: True
DATASETS:
  TRAIN: [jhmdb_actions_mixed_train]
  TEST: [jhmdb_actions_singles_val]
FEATURE_STORE:
  DIR: output/features
EPISODES:
  TEST_FOLDS: []
  SUPPORT_FRAMES: 4
  TRAIN:
    WAYS: 1
    SHOTS: 2
    RELATIVES: 0.0
  TEST:
    COUNT: 500
INPUT:  # the data is augmented once, as it is composed, so that its features can be kept
  MIN_SIZE_TRAIN: [192]
  MAX_SIZE_TRAIN: 512
  MIN_SIZE_TEST: 192
  MAX_SIZE_TEST: 512
  FRAMES_PER_CLIP: 4
  PHOTOMETRIC: 0.0
  RANDOM_FLIP: none
SOLVER:
  IMS_PER_BATCH: 1
  BASE_LR: 0.002
  WEIGHT_DECAY: 0.05
  WARMUP_ITERS: 30
  MAX_ITER: 1000
  CHECKPOINT_PERIOD: 200
  CHECKPOINTS_TO_KEEP: 2
DATALOADER:
  NUM_WORKERS: 0
OUTPUT_DIR: output/dma_dino/fold{fold}
