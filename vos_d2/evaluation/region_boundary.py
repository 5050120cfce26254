"""Region similarity J and boundary accuracy F, as DAVIS defines them (Perazzi et al. 2016)."""

import math
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike


def j_and_f(
    predicted: Iterable[ArrayLike], truth: Iterable[ArrayLike], tolerance: float = 0.008
) -> tuple[np.ndarray, np.ndarray]:
    """J [T] and F [T], from 0 to 1, of masks [T, height, width] in which non-zero is the object.

    Boundaries match within `tolerance` times the frame's diagonal. Two empty masks score 1.
    """
    scores = [
        _score_frame(_bytes(ours), _bytes(theirs), tolerance)
        for ours, theirs in zip(predicted, truth, strict=True)
    ]
    j, f = np.array(scores).reshape(-1, 2).T
    return j, f


def _bytes(mask: ArrayLike) -> np.ndarray:
    mask = np.asarray(mask)
    return (mask if mask.itemsize == 1 else mask != 0).view(np.uint8)


def _score_frame(predicted: np.ndarray, truth: np.ndarray, tolerance: float) -> tuple[float, float]:
    if predicted.shape != truth.shape or truth.ndim != 2:
        raise ValueError(
            f"expected masks [T, height, width] of one size, but a frame of each is "
            f"{predicted.shape} and {truth.shape}"
        )
    if truth.flags.f_contiguous:  # as run-length codes decode; no score depends on it
        predicted, truth = predicted.T, truth.T
    radius = math.ceil(tolerance * math.hypot(*truth.shape))
    rows = np.flatnonzero(predicted.max(1) | truth.max(1))
    if not len(rows):
        return 1.0, 1.0
    # Boundaries reach one pixel beyond the masks, so nothing else can affect the score.
    predicted, truth = (mask[max(rows[0] - 1, 0) : rows[-1] + 2] for mask in (predicted, truth))
    columns = np.flatnonzero(predicted.max(0) | truth.max(0))
    box = np.s_[:, max(columns[0] - 1, 0) : columns[-1] + 2]
    predicted, truth = predicted[box] != 0, truth[box] != 0
    j = np.count_nonzero(predicted & truth) / np.count_nonzero(predicted | truth)

    pitch = truth.shape[1] + radius + 1  # so that no row is within reach of the next
    ours, theirs = _boundary(predicted, pitch), _boundary(truth, pitch)
    if not len(ours) or not len(theirs):
        return j, float(len(ours) == len(theirs))
    precision = _share_near(ours, theirs, radius, pitch)
    recall = _share_near(theirs, ours, radius, pitch)
    return j, 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def _boundary(mask: np.ndarray, pitch: int) -> np.ndarray:
    """row * pitch + column of the pixels unlike their right, lower or lower-right neighbour."""
    width, flat = mask.shape[1], np.ravel(mask)
    boundary = np.zeros(flat.shape, bool)
    boundary[:-1] = flat[:-1] != flat[1:]
    boundary[: -width - 1] |= flat[: -width - 1] != flat[width + 1 :]
    boundary[width - 1 :: width] = False  # the last column has only a lower neighbour
    boundary[:-width] |= flat[:-width] != flat[width:]
    places = np.flatnonzero(boundary)
    return places + places // width * (pitch - width)


def _share_near(points: np.ndarray, others: np.ndarray, radius: int, pitch: int) -> float:
    """Look along each row of the disk around a point. Most are settled by a few of the rows."""
    others, waiting = np.append(others, np.iinfo(others.dtype).max), points
    for rows, reaches in _disk_rows(radius):
        first = waiting + (rows * pitch - reaches)
        near = others[np.searchsorted(others, first)] <= first + 2 * reaches
        waiting = waiting[~near.any(0)]
    return (len(points) - len(waiting)) / len(points)


@lru_cache(maxsize=16)
def _disk_rows(radius: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Offsets [n, 1] and half-widths, in three groups."""
    rows = np.arange(-radius, radius + 1)[:, None]
    reaches = np.sqrt(radius**2 - rows**2).astype(int)
    group = (rows[:, 0] != 0).astype(int) + (rows[:, 0] % max(2, radius // 2) != 0)
    return [(rows[group == n], reaches[group == n]) for n in range(3)]
