# With our departures, sized for one GPU.
_BASE_: ../Base-DMA.yaml
MODEL:
  DMA:
    DEPARTURES:  # on real footage, these two veto nearly every match
      ALIGNED_SCORE: False
      MASK_PATHS: False
DATASETS:
  TRAIN: [move_os]
  TEST: [move_os]
EPISODES:
  TRAIN:
    PASTING: 0.3
SOLVER:
  IMS_PER_BATCH: 4
  BASE_LR: 0.0001
  BACKBONE_LR_FACTOR: 0.1
  WEIGHT_DECAY: 0.05
  AMP:
    ENABLED: True
OUTPUT_DIR: output/move/dma_R50_ours/fold{fold}
