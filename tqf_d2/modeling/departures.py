from dataclasses import dataclass


@dataclass(frozen=True)
class Departures:
    """Where the model differs from the paper. Each is a key under `MODEL.TQF.DEPARTURES`."""

    select_trajectories: bool = True  # video tokens choose linked trajectories, not draw masks
    motion_cues: bool = True  # tokens and tracks are told how they move, and when
    residuals: bool = True  # in eq. 8 and 13-15
    signed_geometry: bool = True  # eq. 9 keeps its signs, and reaches the values of eq. 12
    predictive_linking: bool = True  # link by predicted position as well as by embedding
    word_fusion: bool = True  # looks, neighbours and motion are compared with their words
    pooled_looks: bool = True  # object tokens get their mask's outline, colour and features
    pixel_positions: bool = True  # pixel features know where they are
    all_objects: bool = True  # the frame loss covers unreferred objects too


@dataclass(frozen=True)
class Parts:
    """What the paper's Table 3 leaves out in turn. Each is a key under `MODEL.TQF.PARTS`."""

    intra_frame: bool = True  # IIA, eq. 5 and 9-12
    inter_frame: bool = True  # IMA: linking, eq. 13 and 14
    relative_positions: bool = True  # eq. 9 and 10
    cross_modal_fusion: bool = True  # eq. 2 and 3
    sentence_fusion: bool = True  # the sentence in eq. 5
    trajectory_fusion: bool = True  # the tracker, eq. 7 and 8
    track_positions: bool = True  # eq. 7
