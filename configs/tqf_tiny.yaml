# The same model, narrow enough to train from scratch on 2 cores.
_BASE_: tqf_R50.yaml
MODEL:
  BACKBONE:
    NAME: build_narrow_resnet_backbone
    WEIGHTS: ""
    FREEZE_AT: 0
  TQF:
    TEXT_LAYERS: 2
    DIM: 64
    HEADS: 4
    PIXEL_DECODER_LAYERS: 1
    PIXEL_DECODER_FEEDFORWARD_DIM: 128
    FRAME_DECODER_LAYERS: 3
    FEEDFORWARD_DIM: 128
    APPEARANCE_QUERIES: 8
    INTRA_FRAME_QUERIES: 2
    INTER_FRAME_QUERIES: 4
    TOP_K: 4
    TRACKER_GRID: 8
    LOSS:
      POINTS: 768
INPUT:
  FRAMES_PER_CLIP: 5
  SENTENCES_PER_CLIP: 8
  SMALLEST_CROP: 1.0  # a cropped frame is mostly padded to a larger size, which costs time
SOLVER:
  BASE_LR: 0.001
  MAX_ITER: 5400
  CHECKPOINT_PERIOD: 500
DATALOADER:
  NUM_WORKERS: 0
OUTPUT_DIR: output/tqf_tiny
