# The last row of Table 3: one stage, without RefCOCO.
_BASE_: ../../../configs/Base-TQF-VSwinT.yaml
DATASETS:
  TRAIN: [ref_ytvos_train]
  TEST: [ref_ytvos_valid]
OUTPUT_DIR: output/tqf_ablations/full
