# The last row of Tables 5, 6 and 7. The paper does not say which two folds it tests.
_BASE_: ../../../configs/Base-DMA-paper.yaml
DATASETS:
  TRAIN: [move_os]
  TEST: [move_os]
EPISODES:
  TEST_FOLDS: [2, 3]
  TEST:
    COUNT: 10000
SOLVER:
  MAX_ITER: 9375  # 150,000 episodes
OUTPUT_DIR: output/move_ablations/full
