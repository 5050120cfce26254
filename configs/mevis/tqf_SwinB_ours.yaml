_BASE_: tqf_SwinT_ours.yaml
MODEL:
  START_FROM: https://dl.fbaipublicfiles.com/maskformer/mask2former/coco/instance/maskformer2_swin_base_IN21k_384_bs16_50ep/model_final_83d103.pkl
  SWIN:
    EMBED_DIM: 128
    DEPTHS: [2, 2, 18, 2]
    NUM_HEADS: [4, 8, 16, 32]
    WINDOW_SIZE: 12
    DROP_PATH_RATE: 0.3
OUTPUT_DIR: output/mevis/tqf_SwinB_ours
