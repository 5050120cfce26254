# One run of `tools/ablate.py tqf`, which gives it a trained, frozen encoder.
_BASE_: tqf_tiny.yaml
MODEL:
  TQF:
    LOSS:
      POINTS: 384
SOLVER:
  BASE_LR: 0.0015
  WARMUP_ITERS: 20
  MAX_ITER: 1300
  CHECKPOINT_PERIOD: 0
TEST:
  PRECISION: float32
VIS_PERIOD: 0
OUTPUT_DIR: output/tqf_ablation
