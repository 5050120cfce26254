# The paper's model (section 4.1): Video Swin-T from Kinetics-400, and CoTracker3.
# The paper names no start for its Mask2Former. This one is that of the nearest public models.
_BASE_: Base-TQF-paper.yaml
MODEL:
  START_FROM: https://dl.fbaipublicfiles.com/maskformer/mask2former/coco/instance/maskformer2_swin_tiny_bs16_50ep/model_final_86143f.pkl
  BACKBONE:
    NAME: VideoSwin
    WEIGHTS: Swin3D_T_Weights.KINETICS400_V1
    FREEZE_AT: 0
  TQF:
    TRACKER: cotracker3
INPUT:
  SAMPLING_WINDOW: 96
