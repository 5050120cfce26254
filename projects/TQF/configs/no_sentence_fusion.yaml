_BASE_: full.yaml
MODEL:
  TQF:
    PARTS:
      SENTENCE_FUSION: False
OUTPUT_DIR: output/tqf_ablations/no_sentence_fusion
