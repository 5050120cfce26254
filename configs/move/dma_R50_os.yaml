# Table 3, 2-way 1-shot.
_BASE_: ../Base-DMA-paper.yaml
DATASETS:
  TRAIN: [move_os]
  TEST: [move_os]
OUTPUT_DIR: output/move/dma_R50_os/fold{fold}
