# Table 1, for --eval-only.
_BASE_: ../ref_ytvos/tqf_VSwinB.yaml
MODEL:
  WEIGHTS: output/ref_ytvos/tqf_VSwinB/model_final.pth
DATASETS:
  TRAIN: []
  TEST: [ref_davis_val]
OUTPUT_DIR: output/ref_davis/tqf_VSwinB
