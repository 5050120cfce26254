# Table 1, for --eval-only.
_BASE_: ../ref_ytvos/tqf_VSwinT.yaml
MODEL:
  WEIGHTS: output/ref_ytvos/tqf_VSwinT/model_final.pth
DATASETS:
  TRAIN: []
  TEST: [ref_davis_val]
OUTPUT_DIR: output/ref_davis/tqf_VSwinT
