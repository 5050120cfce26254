# A narrow TQF on a frozen DINOv2, for JHMDB's people.
_BASE_: tqf_tiny.yaml
MODEL:
  BACKBONE:
    NAME: Dino
  TQF:
    TEXT_ENCODER: sentence-transformers/all-MiniLM-L6-v2
    TEXT_LAYERS: 0
    APPEARANCE_QUERIES: 4
    FRAME_DECODER_LAYERS: 2
    LOSS:
      POINTS: 2048
    TEST:
      THRESHOLD: 0.01  # it has learned its clips by heart, so it scores new ones low
DATASETS:
  TRAIN: [jhmdb_mixed_train]
  TEST: [jhmdb_pairs_dev]
FEATURE_STORE:
  DIR: output/features
INPUT:  # the data is augmented once, as it is composed, so that its features can be kept
  MIN_SIZE_TRAIN: [192]
  MAX_SIZE_TRAIN: 512
  MIN_SIZE_TEST: 192
  MAX_SIZE_TEST: 512
  FRAMES_PER_CLIP: 4
  SENTENCES_PER_CLIP: 10
  PHOTOMETRIC: 0.0
  RANDOM_FLIP: none
SOLVER:
  IMS_PER_BATCH: 1
  BASE_LR: 0.0007
  MAX_ITER: 9000
OUTPUT_DIR: output/tqf_dino
