"""Put a moving object from one clip into another."""

import numpy as np
from numpy.random import Generator

PLACES_TRIED = 6
MOST_COVERED = 0.15  # of any of the clip's own objects


def paste(
    frames: np.ndarray, masks: np.ndarray, donor: np.ndarray, outline: np.ndarray, rng: Generator
) -> tuple[np.ndarray, np.ndarray] | None:
    """The new frames and the object's masks, or None if there is no room for it.

    frames, donor: [T, height, width, 3], each at its own size
    masks: bool [objects, T, height, width], of `frames`
    outline: bool [T, height, width], the object in `donor`
    """
    rows, columns = (np.flatnonzero(outline.any(axes)) for axes in ((0, 2), (0, 1)))
    if not len(rows):
        return None
    box = np.s_[:, rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    donor, outline = donor[box], outline[box]
    room = np.subtract(frames.shape[1:3], outline.shape[1:])
    if room.min() < 0:
        return None
    areas = masks.sum((1, 2, 3))
    for top, left in rng.integers(room + 1, size=(PLACES_TRIED, 2)):
        place = np.s_[:, top : top + outline.shape[1], left : left + outline.shape[2]]
        if ((masks[(slice(None), *place)] & outline).sum((1, 2, 3)) <= MOST_COVERED * areas).all():
            frames, pasted = frames.copy(), np.zeros(frames.shape[:3], bool)
            np.copyto(frames[place], donor, where=outline[..., None])
            pasted[place] = outline
            return frames, pasted
    return None
