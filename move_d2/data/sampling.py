"""Which frames of a video make a clip."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

MOVE_TEST_ACTION_FRAMES = 2


def even_frames(frames: Sequence[int], count: int, offset: float) -> list[int]:
    """`count` of them at equal steps, starting `offset` of a step in. Too few are repeated."""
    return [frames[int((step + offset) * len(frames) / count)] for step in range(count)]


def support_frames(frames: Sequence[int], most: int) -> list[int]:
    return even_frames(frames, min(most, len(frames)), 0.5)


def move_frames(
    action: Sequence[int], length: int, count: int, training: bool, rng: Generator
) -> list[int]:
    """As the benchmark's code draws them: some frames of the action, the rest from anywhere."""
    if training:
        chosen = even_frames(action, min(max(1, count - 1), len(action)), 0)
    else:
        wanted = min(MOVE_TEST_ACTION_FRAMES, count, len(action))
        chosen = rng.choice(action, wanted, replace=False).tolist()
    others, missing = np.setdiff1d(np.arange(length), chosen), count - len(chosen)
    pool = others if len(others) else chosen
    return sorted([*chosen, *rng.choice(pool, missing, replace=missing > len(pool)).tolist()])


def clip_times(indices: Sequence[int], action: Sequence[int]) -> np.ndarray:
    """0 at the action's first frame, or the clip's if that is earlier, and 1 at the last."""
    first, last = min(action[0], indices[0]), max(action[-1], indices[-1])
    return (np.array(indices, np.float32) - first) / max(1, last - first)
