_BASE_: Base-TQF-VSwinT.yaml
MODEL:
  START_FROM: https://dl.fbaipublicfiles.com/maskformer/mask2former/coco/instance/maskformer2_swin_base_IN21k_384_bs16_50ep/model_final_83d103.pkl
  BACKBONE:
    WEIGHTS: Swin3D_B_Weights.KINETICS400_IMAGENET22K_V1
  SWIN:
    EMBED_DIM: 128
    DEPTHS: [2, 2, 18, 2]
    NUM_HEADS: [4, 8, 16, 32]
    DROP_PATH_RATE: 0.3
