"""Generated videos of coloured shapes: `shapes` with sentences, `motions` with classes."""

from .dataset import SPLITS, Split, ensure_split, write_split
from .motion_dataset import MOTION_SPLITS, MotionSplit, ensure_motion_split, write_motion_split

__all__ = [
    "MOTION_SPLITS",
    "SPLITS",
    "MotionSplit",
    "Split",
    "ensure_motion_split",
    "ensure_split",
    "write_motion_split",
    "write_split",
]
