# Mask2Former brings its own backbone.
_BASE_: tqf_R50_ours.yaml
MODEL:
  START_FROM: https://dl.fbaipublicfiles.com/maskformer/mask2former/coco/instance/maskformer2_swin_tiny_bs16_50ep/model_final_86143f.pkl
  BACKBONE:
    NAME: Swin
    WEIGHTS: ""
    FREEZE_AT: 0
OUTPUT_DIR: output/mevis/tqf_SwinT_ours
