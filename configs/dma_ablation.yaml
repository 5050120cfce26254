# One run of `tools/ablate.py dma`, which gives it a trained, frozen encoder and proposals.
_BASE_: dma_tiny.yaml
EPISODES:
  TEST:
    COUNT: 150
SOLVER:
  WARMUP_ITERS: 20
  MAX_ITER: 1500
  CHECKPOINT_PERIOD: 0
TEST:
  PRECISION: float32
VIS_PERIOD: 0
OUTPUT_DIR: output/dma_ablation
