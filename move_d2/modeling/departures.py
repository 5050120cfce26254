from dataclasses import dataclass


@dataclass(frozen=True)
class Departures:
    """Where the model differs from the paper. Each is a key under `MODEL.DMA.DEPARTURES`."""

    dense_motion: bool = True  # the decoder compares every place's motion with the support's
    masked_motion: bool = True  # eq. 3 pools under the mask, not over the frame
    rescore: bool = True  # eq. 6 is taken under the decoded mask, not under the proposal
    hard_negatives: bool = True  # all of an episode's objects are matched with each other
    aligned_score: bool = True  # eq. 6 also compares the two motions moment by moment
    mask_paths: bool = True  # and compares how the two masks travel and grow
    shared_clips: bool = True  # in training, support clips serve as queries too
    interleaved_clips: bool = True  # a query is cut into clips like those of training
