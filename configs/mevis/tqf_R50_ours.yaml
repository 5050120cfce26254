# With our departures, sized for one GPU. A clip's sentences share its encoding.
_BASE_: ../Base-TQF.yaml
MODEL:
  START_FROM: https://dl.fbaipublicfiles.com/maskformer/mask2former/coco/instance/maskformer2_R50_bs16_50ep/model_final_3c8ec9.pkl
DATASETS:
  TRAIN: [mevis_train]
  TEST: [mevis_valid_u, mevis_valid]
INPUT:
  SAMPLING_WINDOW: 96
  SENTENCES_PER_CLIP: 4
SOLVER:
  IMS_PER_BATCH: 2
  BACKBONE_LR_FACTOR: 0.1
  CHECKPOINT_ACTIVATIONS: True
  AMP:
    ENABLED: True
OUTPUT_DIR: output/mevis/tqf_R50_ours
