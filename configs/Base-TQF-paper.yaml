# The model as the paper prints it: every departure off. See projects/TQF/README.md.
_BASE_: Base-TQF.yaml
MODEL:
  TQF:
    DEPARTURES:
      SELECT_TRAJECTORIES: False
      MOTION_CUES: False
      RESIDUALS: False
      SIGNED_GEOMETRY: False
      PREDICTIVE_LINKING: False
      WORD_FUSION: False
      POOLED_LOOKS: False
      PIXEL_POSITIONS: False
      ALL_OBJECTS: False
