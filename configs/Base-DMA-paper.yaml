# The model as the paper prints it, and the benchmark's own sampling. See projects/MOVE/README.md.
_BASE_: Base-DMA.yaml
MODEL:
  DMA:
    DECODER_DIM: 256
    DEPARTURES:
      DENSE_MOTION: False
      MASKED_MOTION: False
      RESCORE: False
      HARD_NEGATIVES: False
      ALIGNED_SCORE: False
      MASK_PATHS: False
      SHARED_CLIPS: False
      INTERLEAVED_CLIPS: False
    TEST:
      WINDOW: 50
      PER_WINDOW: False
      EXCLUSIVE: True
EPISODES:
  FRAME_SAMPLING: move
