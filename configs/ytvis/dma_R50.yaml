# DANet's few-shot protocol: one way, and five supports of one frame each.
_BASE_: ../Base-DMA-paper.yaml
DATASETS:
  TRAIN: [ytvis_few_shot]
  TEST: [ytvis_few_shot]
EPISODES:
  SUPPORT_FRAMES: 1
  TRAIN:
    WAYS: 1
    SHOTS: 5
  TEST:
    WAYS: 1
    SHOTS: 5
OUTPUT_DIR: output/ytvis/dma_R50/fold{fold}
