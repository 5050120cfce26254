"""Sampling and augmentation. One random draw applies to every frame of a clip."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import cv2
import numpy as np

if TYPE_CHECKING:
    from detectron2.config import CfgNode

LUMA = np.array([0.299, 0.587, 0.114])
PSEUDO_TURN, PSEUDO_DRIFT = 5, 0.06  # degrees, and shares of the image, to either side


def sample_frames(
    length: int, count: int, window: int, rng: np.random.Generator, anchor: int | None = None
) -> list[int]:
    """One frame from each of `count` equal parts of a random window (0: the whole video).

    The anchor is always among them.
    """
    span = min(max(window, count), length) if window else length
    first, last = (0, length) if anchor is None else (max(0, anchor - span + 1), anchor)
    start = rng.integers(first, min(last, length - span) + 1)
    parts = np.array_split(np.arange(start, start + span), min(count, span))
    parts = [np.array([anchor]) if anchor in part else part for part in parts]
    return [int(part[rng.integers(len(part))]) for part in parts]


def fitted_size(size: Sequence[int], short_side: int, longest_side: int) -> tuple[int, int]:
    scale = min(short_side / min(size), longest_side / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def resize(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    while all(old % 2 == 0 and old >= 4 * new for old, new in zip(image.shape, size, strict=False)):
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)  # far quicker
    method = cv2.INTER_AREA if size[0] < image.shape[0] else cv2.INTER_LINEAR
    return cv2.resize(image, size[::-1], interpolation=method)


@dataclass(frozen=True)
class ClipAugmentation:
    short_sides: Sequence[int]
    longest_side: int
    smallest_crop: float  # of each side; 1 turns cropping off
    photometric: float  # largest change in brightness, contrast and saturation

    @classmethod
    def from_config(cls, cfg: "CfgNode") -> "ClipAugmentation":
        options, sides = cfg.INPUT, cfg.INPUT.MIN_SIZE_TRAIN
        if options.MIN_SIZE_TRAIN_SAMPLING == "range":
            sides = range(sides[0], sides[-1] + 1)
        return cls(sides, options.MAX_SIZE_TRAIN, options.SMALLEST_CROP, options.PHOTOMETRIC)

    def __call__(
        self, frames: np.ndarray, masks: np.ndarray, flip: bool, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """frames: uint8 [T, height, width, 3]. masks: bool [objects, T, height, width]."""
        occupied = masks.any((0, 1))
        rows, columns = self._crop(occupied.any(1), rng), self._crop(occupied.any(0), rng)
        frames, masks = frames[:, rows, columns], masks[..., rows, columns]
        size = fitted_size(frames.shape[1:3], int(rng.choice(self.short_sides)), self.longest_side)

        colours = self._colour_matrix(frames, rng)
        frames = np.stack([cv2.transform(resize(frame, size), colours) for frame in frames])
        resized = np.empty((*masks.shape[:2], *size), bool)
        for index in np.ndindex(masks.shape[:2]):
            resized[index] = resize(masks[index] * np.uint8(255), size) > 127
        if flip:
            return frames[:, :, ::-1].copy(), resized[..., ::-1].copy()
        return frames, resized

    def _crop(self, occupied: np.ndarray, rng: np.random.Generator) -> slice:
        """A range that keeps every object whole: losing one could make a sentence false."""
        length, used = len(occupied), np.flatnonzero(occupied)
        spare = int(length * (1 - self.smallest_crop) / 2)
        before, after = (used[0], length - 1 - used[-1]) if len(used) else (spare, spare)
        start, cut = (int(rng.integers(min(spare, room) + 1)) for room in (before, after))
        return slice(start, length - cut)

    def _colour_matrix(self, frames: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """An affine map of RGB that leaves hue alone, because sentences name colours."""
        brightness, contrast, saturation = 1 + rng.uniform(-1, 1, 3) * self.photometric
        mixing = saturation * np.eye(3) + (1 - saturation) * LUMA
        offset = np.full((3, 1), (1 - contrast) * frames[0].mean())
        return brightness * np.hstack([contrast * mixing, offset])


def pseudo_clip(
    image: np.ndarray, masks: np.ndarray, length: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A camera drifts over an image [height, width, 3] and its masks [objects, height, width]."""
    extent = image.shape[1::-1]
    turn, zoom, *shift = rng.uniform(-1, 1, 4) * [
        PSEUDO_TURN,
        PSEUDO_DRIFT,
        *np.multiply(extent, PSEUDO_DRIFT),
    ]
    frames, moved = [], np.zeros((len(masks), length, *image.shape[:2]), bool)
    for t, time in enumerate(np.linspace(-1, 1, length)):
        warp = cv2.getRotationMatrix2D(np.divide(extent, 2), turn * time, 1 + zoom * time)
        warp[:, 2] += np.multiply(shift, time)
        frames.append(cv2.warpAffine(image, warp, extent))
        for index, mask in enumerate(masks):
            moved[index, t] = cv2.warpAffine(mask * np.uint8(255), warp, extent) > 127
    return np.stack(frames), moved
