"""Follow one sentence's candidates from window to window of a long video."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

LEAST_PRESENCE = 0.1  # a candidate that is an object on fewer frames is not followed
LEAST_OVERLAP = 0.2  # the IoU, across the cut between two windows, that continues an object
LEAST_LIKENESS = 0.8  # the cosine below which a lost object is never taken to be back
REMEMBERED = 256  # objects; those seen longest ago are forgotten


@dataclass
class Track:
    identity: np.ndarray
    confusable: float  # how alike the most similar other object has looked
    last_mask: np.ndarray | None = None  # if it was there at the end of the last window
    log_odds: float = -math.inf  # summed as odds over its windows
    windows: int = 0

    @property
    def logit(self) -> float:
        """As if the sentence described one of its windows, and any of them equally likely."""
        return self.log_odds - math.log(self.windows)


class Stitcher:
    def __init__(self) -> None:
        self.known: list[Track] = []

    def add(
        self, logits: np.ndarray, identities: np.ndarray, presence: np.ndarray, ends: np.ndarray
    ) -> list[Track]:
        """Each candidate's track, from [K], [K, C], [K], and its first and last masks [2, K, P]."""
        identities = identities / np.linalg.norm(identities, axis=1, keepdims=True).clip(1e-6)
        real = np.flatnonzero(presence > LEAST_PRESENCE)
        tracks = [Track(identity, LEAST_LIKENESS) for identity in identities]
        for index, track in self._matches(identities[real], ends[0, real]):
            tracks[real[index]] = track
        for track in self.known:
            track.last_mask = None
        for k, track in enumerate(tracks):
            track.log_odds = np.logaddexp(track.log_odds, logits[k])
            track.windows += 1
        for k in real.tolist():
            others = identities[real[real != k]] @ identities[k]
            track = tracks[k]
            track.confusable = others.max(initial=track.confusable)
            track.identity, track.last_mask = identities[k], ends[1, k]
        current = [tracks[k] for k in real]
        lost = [track for track in self.known if track.last_mask is None]
        self.known = (current + lost)[:REMEMBERED]
        return tracks

    def _matches(self, identities: np.ndarray, masks: np.ndarray) -> list[tuple[int, Track]]:
        """By overlap at the cut. Failing that, by looking more alike than any other object did."""
        rewards = np.zeros((len(masks), len(self.known)))
        for column, track in enumerate(self.known):
            likeness = identities @ track.identity
            rewards[:, column] = np.where(likeness > track.confusable, likeness, 0)
            if (last := track.last_mask) is not None:
                overlap = (masks & last).sum(1) / (masks | last).sum(1).clip(1)
                rewards[:, column] += np.where(overlap > LEAST_OVERLAP, 1 + overlap, 0)
        pairs = zip(*linear_sum_assignment(rewards, maximize=True), strict=True)
        return [(row, self.known[column]) for row, column in pairs if rewards[row, column] > 0]
