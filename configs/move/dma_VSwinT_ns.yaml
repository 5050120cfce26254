# Table 4, 2-way 1-shot.
_BASE_: ../Base-DMA-paper.yaml
MODEL:
  BACKBONE:
    NAME: VideoSwin
    WEIGHTS: Swin3D_T_Weights.KINETICS400_V1
    FREEZE_AT: 0
DATASETS:
  TRAIN: [move_ns]
  TEST: [move_ns]
OUTPUT_DIR: output/move/dma_VSwinT_ns/fold{fold}
