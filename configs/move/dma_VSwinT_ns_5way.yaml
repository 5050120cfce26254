_BASE_: dma_VSwinT_ns.yaml
EPISODES:
  TRAIN:
    WAYS: 5
  TEST:
    WAYS: 5
OUTPUT_DIR: output/move/dma_VSwinT_ns_5way/fold{fold}
