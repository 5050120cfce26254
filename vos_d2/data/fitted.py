"""A video at the network's size, read only when its frames are needed."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import torch
from torch import Tensor

from ..modeling.frames import stack_frames
from .augmentation import fitted_size, resize
from .video import frame_size

PRELOADED_FRAMES = 256


@dataclass(frozen=True)
class FittedFrames:
    """Like a tensor of uint8 [T, 3, height, width], as far as a loop can tell."""

    source: Iterable[np.ndarray]  # can be read more than once
    size: tuple[int, int]  # of the source
    sides: tuple[int, int]  # the shorter side, and the most for the longer
    on_frame: Callable[[], object] | None = None

    @classmethod
    def of(cls, source: Iterable[np.ndarray], sides: tuple[int, int]) -> "FittedFrames":
        return cls(source, frame_size(source), sides)

    def __iter__(self) -> Iterator[Tensor]:
        fitted = fitted_size(self.size, *self.sides)
        for frame in self.source:
            if self.on_frame:
                self.on_frame()
            yield torch.from_numpy(resize(frame, fitted)).permute(2, 0, 1)

    def load(self) -> Tensor:
        return stack_frames(list(self))

    def preloaded(self, length: int) -> "Tensor | FittedFrames":
        """A short video is read now, in the loader's worker."""
        return self.load() if length <= PRELOADED_FRAMES else self


def fit_frames(
    frames: Iterable[np.ndarray], sides: tuple[int, int]
) -> tuple[Tensor, tuple[int, int]]:
    """Frames that can be read only once, at the network's size, and the size that they had."""
    first = next(frames := iter(frames))
    size = frame_size([first])
    return FittedFrames(chain([first], frames), size, sides).load(), size
