_BASE_: dma_R50_ours.yaml
MODEL:
  BACKBONE:
    NAME: VideoSwin
    WEIGHTS: Swin3D_T_Weights.KINETICS400_V1
    FREEZE_AT: 0
OUTPUT_DIR: output/move/dma_VSwinT_ours/fold{fold}
