"""Split a clip's proposal into single objects, so that each gets prototypes of its own."""

import cv2
import numpy as np

MOST_MOVERS = 6
LEAST_CELLS = 4
MOST_GROWTH = 1.6  # in area, from one frame to the next; more is taken for two objects that touch


def split_movers(foreground: np.ndarray, looks: np.ndarray, least_share: float = 0) -> np.ndarray:
    """bool [R, T, h, w], from bool [T, h, w] and features [T, h, w, C]. The first is all of it.

    Each blob of the frame that has most is followed forwards and backwards. One with less than
    `least_share` of the area of its frame's largest is taken for a fragment.
    """
    blobs = [_Blobs(mask, maps, least_share) for mask, maps in zip(foreground, looks, strict=True)]
    start = max(range(len(blobs)), key=lambda t: (len(blobs[t].areas), -abs(2 * t - len(blobs))))
    movers = np.zeros((1 + len(blobs[start].areas), *foreground.shape), bool)
    movers[0] = foreground
    for first, masks in enumerate(movers[1:]):
        masks[start] = blobs[start].masks[first]
        for frames in (range(start + 1, len(blobs)), range(start - 1, -1, -1)):
            last, index = blobs[start], first
            for t in frames:
                if (found := blobs[t].continuation(last, index)) is not None:
                    last, index, masks[t] = blobs[t], found, blobs[t].masks[found]
    return movers if len(movers) > 2 else movers[:1]


def territory(own: np.ndarray, rivals: np.ndarray) -> np.ndarray:
    """bool [T, h, w]: the cells that are no nearer to the rivals than to the own masks."""
    near, far = (
        np.stack([cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, 3) for mask in side])
        for side in (own, rivals & ~own)
    )
    return near <= far


class _Blobs:
    def __init__(self, mask: np.ndarray, looks: np.ndarray, least_share: float) -> None:
        _, labels, stats, centres = cv2.connectedComponentsWithStats(
            mask.astype(np.uint8), connectivity=4
        )
        areas = stats[:, cv2.CC_STAT_AREA]
        largest = 1 + np.argsort(-areas[1:], kind="stable")[:MOST_MOVERS]
        kept = largest[areas[largest] >= max(LEAST_CELLS, least_share * areas[1:].max(initial=0))]
        self.masks, self.areas = labels == kept[:, None, None], areas[kept]
        self.centres = centres[kept] / min(mask.shape)
        pooled = self.masks.reshape(len(kept), mask.size) @ looks.reshape(mask.size, -1)
        self.looks = pooled / np.linalg.norm(pooled, axis=1, keepdims=True).clip(1e-6)

    def continuation(self, earlier: "_Blobs", index: int) -> int | None:
        """The blob that is nearest and most alike, unless it is another's or merged with one."""
        if not len(self.areas):
            return None
        distances = np.linalg.norm(self.centres - earlier.centres[:, None], axis=2)
        costs = distances - earlier.looks @ self.looks.T
        best = int(costs[index].argmin())
        if costs[:, best].argmin() != index:
            return None
        merged = len(self.areas) < len(earlier.areas)
        return None if merged and self.areas[best] > MOST_GROWTH * earlier.areas[index] else best
