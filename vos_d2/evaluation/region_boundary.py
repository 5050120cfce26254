"""Region similarity J and boundary accuracy F, as DAVIS defines them (Perazzi et al. 2016)."""

import math
from collections.abc import Iterable
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import ArrayLike


def j_and_f(
    predicted: Iterable[ArrayLike], truth: Iterable[ArrayLike], tolerance: float = 0.008
) -> tuple[np.ndarray, np.ndarray]:
    """J [T] and F [T], from 0 to 1, of masks [T, height, width] in which non-zero is the object.

    Boundaries match within `tolerance` times the frame's diagonal. Two empty masks score 1.
    """
    scores = [
        _score_frame(np.asarray(ours, bool), np.asarray(theirs, bool), tolerance)
        for ours, theirs in zip(predicted, truth, strict=True)
    ]
    j, f = np.array(scores).reshape(-1, 2).T
    return j, f


def _score_frame(predicted: np.ndarray, truth: np.ndarray, tolerance: float) -> tuple[float, float]:
    if predicted.shape != truth.shape or truth.ndim != 2:
        raise ValueError(
            f"expected masks [T, height, width] of one size, but a frame of each is "
            f"{predicted.shape} and {truth.shape}"
        )
    radius = math.ceil(tolerance * math.hypot(*truth.shape))
    either = predicted | truth
    rows, columns = np.flatnonzero(either.any(1)), np.flatnonzero(either.any(0))
    if not len(rows):
        return 1.0, 1.0
    # Boundaries reach one pixel beyond the masks, so nothing else can affect the score.
    box = np.s_[max(rows[0] - 1, 0) : rows[-1] + 2, max(columns[0] - 1, 0) : columns[-1] + 2]
    predicted, truth = np.ascontiguousarray(predicted[box]), np.ascontiguousarray(truth[box])
    j = np.count_nonzero(predicted & truth) / np.count_nonzero(either[box])

    ours, theirs = _boundary(predicted), _boundary(truth)
    if not ours.any() or not theirs.any():
        return j, float(ours.any() == theirs.any())
    precision, recall = _share_near(ours, theirs, radius), _share_near(theirs, ours, radius)
    return j, 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def _boundary(mask: np.ndarray) -> np.ndarray:
    """Pixels that differ from their right, lower or lower-right neighbour."""
    boundary = np.zeros_like(mask)
    boundary[:, :-1] |= mask[:, :-1] != mask[:, 1:]
    boundary[:-1] |= mask[:-1] != mask[1:]
    boundary[:-1, :-1] |= mask[:-1, :-1] != mask[1:, 1:]
    return boundary


def _share_near(boundary: np.ndarray, other: np.ndarray, radius: int) -> float:
    near = cv2.dilate(other.view(np.uint8), _disk(radius)).view(bool)
    return np.count_nonzero(boundary & near) / np.count_nonzero(boundary)


@lru_cache(maxsize=16)
def _disk(radius: int) -> np.ndarray:
    y, x = np.ogrid[-radius : radius + 1, -radius : radius + 1]
    return (x**2 + y**2 <= radius**2).astype(np.uint8)
