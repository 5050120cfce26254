"""The point tracker, on a grid that no sentence influences. By default, pyramidal Lucas-Kanade."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor

LOST_ERROR = 24  # mean grey-level difference at which a point counts as covered
SMALLEST_LEVEL = 16  # pixels on the shorter side of the pyramid's top


@dataclass(frozen=True)
class PointTracks:
    points: Tensor  # [G, T, 2]: (x, y) in pixels from the corner; a lost point stays where it was
    visible: Tensor  # [G, T] bool


# From frames and (x, y) [G, 2] in the first, to points [G, T, 2] and their visibility [G, T].
Follower = Callable[[Tensor, np.ndarray], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class GridTracker:
    follow: Follower
    grid_size: int  # points along the frame's shorter side

    def __call__(self, frames: Tensor) -> PointTracks:
        """frames: uint8 RGB [T, 3, height, width]."""
        height, width = frames.shape[-2:]
        step = min(height, width) / self.grid_size
        grid = np.stack(np.meshgrid(*(np.arange(step / 2, n, step) for n in (width, height))), -1)
        grid = grid.reshape(-1, 2).astype(np.float32)
        return PointTracks(
            *(torch.from_numpy(x).to(frames.device) for x in self.follow(frames, grid))
        )


def lucas_kanade(frames: Tensor, grid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    images = frames.permute(0, 2, 3, 1).cpu().numpy()
    grey = [cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in images]
    height, width = grey[0].shape
    window = max(7, min(height, width) // 24)
    points = np.repeat(grid[:, None], len(grey), 1)
    visible = np.ones(points.shape[:2], bool)
    for t in range(1, len(grey)):
        points[:, t], visible[:, t] = points[:, t - 1], False
        alive = np.flatnonzero(visible[:, t - 1])
        if not len(alive):
            continue
        moved, found, error = cv2.calcOpticalFlowPyrLK(
            grey[t - 1],
            grey[t],
            points[alive, t - 1] - 0.5,  # OpenCV counts from the first pixel's centre
            None,
            winSize=(window, window),
            maxLevel=max(0, int(math.log2(min(height, width) / SMALLEST_LEVEL))),
            criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.05),
        )
        moved += 0.5
        inside = ((moved >= 0) & (moved <= (width, height))).all(1)
        kept = (found[:, 0] == 1) & (error[:, 0] < LOST_ERROR) & inside
        points[alive[kept], t], visible[alive[kept], t] = moved[kept], True
    return points, visible
