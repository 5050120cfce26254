# Table 4, 2-way 1-shot.
_BASE_: ../Base-DMA-paper.yaml
DATASETS:
  TRAIN: [move_ns]
  TEST: [move_ns]
OUTPUT_DIR: output/move/dma_R50_ns/fold{fold}
