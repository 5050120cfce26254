# The same model, narrow enough to train from scratch on 2 cores.
_BASE_: dma_R50.yaml
MODEL:
  BACKBONE:
    NAME: build_narrow_resnet_backbone
    WEIGHTS: ""
    FREEZE_AT: 0
  RESNETS:
    NARROW_CHANNELS: [16, 24, 32, 40, 48]
  FPN:
    NORM: ""
  DMA:
    DIM: 32
    MOTION_DIM: 48
    DECODER_DIM: 32
    HEADS: 2
    PROTOTYPES: 7
    PROTOTYPE_LAYERS: 2
    ATTENTION_LAYERS: 1
SOLVER:
  BASE_LR: 0.002
  MAX_ITER: 9000
  CHECKPOINT_PERIOD: 500
DATALOADER:
  NUM_WORKERS: 0
OUTPUT_DIR: output/dma_tiny
