"""Masks over time, held as COCO run-length codes and decoded on access."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pycocotools import mask as coco_mask

Rle = dict[str, Any]


def encode_mask(mask: np.ndarray) -> Rle:
    code = coco_mask.encode(np.asfortranarray(mask, dtype=np.uint8))
    return {"size": [int(side) for side in code["size"]], "counts": code["counts"].decode()}


def encode_box(mask: np.ndarray, corner: tuple[int, int], size: tuple[int, int]) -> Rle | None:
    """The code of a frame that is empty outside this mask, whose (top, left) is `corner`."""
    padded = np.zeros((mask.shape[1], mask.shape[0] + 2), bool)
    padded[:, 1:-1] = mask.T
    columns, rows = np.divmod(np.flatnonzero(padded[:, 1:] != padded[:, :-1]), mask.shape[0] + 1)
    if not len(rows):
        return None
    changes = np.append((columns + corner[1]) * size[0] + rows + corner[0], size[0] * size[1])
    # A run that ends at the foot of a column and goes on at the top of the next is one run.
    changes, repeats = np.unique(changes, return_counts=True)
    repeats[-1] = 1
    runs = np.diff(changes[repeats == 1], prepend=0).tolist()
    code = coco_mask.frPyObjects({"size": size, "counts": runs}, *size)
    return {"size": list(size), "counts": code["counts"].decode()}


def decode_box(code: Rle) -> tuple[np.ndarray, tuple[int, int]]:
    """The inverse of `encode_box`, for a mask that is not empty."""
    left, top, width, height = map(int, coco_mask.toBbox(code))
    rows, runs = code["size"][0], run_lengths(code["counts"])
    runs = np.append(runs, 0) if len(runs) % 2 == 0 else runs
    runs[0] -= left * rows
    runs[-1] -= (code["size"][1] - left - width) * rows
    columns = np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(width, rows)
    return columns[:, top : top + height].T, (top, left)


def compact_code(code: Rle | list[list[float]] | None, size: Sequence[int] = ()) -> Rle | None:
    """A stored code, or polygons in a frame of `size`, as `MaskSequence` holds it."""
    if code and isinstance(code, list):
        parts = [part for part in code if len(part) >= 6]  # four numbers would be read as a box
        code = coco_mask.merge(coco_mask.frPyObjects(parts, *size)) if parts else None
    if not isinstance(code, dict):
        return None
    if isinstance(code["counts"], list):
        return compact_code(coco_mask.frPyObjects(code, *code["size"]))
    return code if coco_mask.area(code) else None


def run_lengths(counts: str | bytes) -> np.ndarray:
    """A code's text holds signed numbers, five bits a letter, each relative to the last but one."""
    letters = np.frombuffer(counts.encode() if isinstance(counts, str) else counts, np.uint8) - 48
    ends = np.flatnonzero(letters & 32 == 0)
    starts = np.append(0, ends[:-1] + 1)
    shifts = 5 * (np.arange(len(letters)) - np.repeat(starts, ends - starts + 1))
    runs = np.add.reduceat((letters & 31).astype(np.int64) << shifts, starts)
    runs -= (letters[ends] & 16).astype(np.int64) << shifts[ends] + 1
    runs[1::2], runs[2::2] = runs[1::2].cumsum(), runs[2::2].cumsum()
    return runs


def is_intact(code: Rle) -> bool:
    """pycocotools fills whatever a short code leaves out with stray memory."""
    try:
        runs, (height, width) = run_lengths(code["counts"]), code["size"]
        return bool(runs.min() >= 0 and runs.sum() == height * width)
    except (KeyError, TypeError, ValueError, IndexError):
        return False


@dataclass(frozen=True)
class MaskSequence:
    """Stands for bool [T, height, width]: index it by frame, or pass it to `np.asarray`."""

    codes: Sequence[Rle | None]  # None is an empty mask
    size: tuple[int, int]

    @classmethod
    def from_masks(cls, masks: Iterable[np.ndarray], size: tuple[int, int]) -> "MaskSequence":
        return cls([encode_mask(mask) if mask.any() else None for mask in masks], size)

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self), *self.size

    def on(self, frames: Iterable[int]) -> "MaskSequence":
        return MaskSequence([self.codes[t] for t in frames], self.size)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, frame: int) -> np.ndarray:
        code = self.codes[frame]
        return np.zeros(self.size, bool) if code is None else coco_mask.decode(code).view(bool)

    def __iter__(self) -> Iterator[np.ndarray]:
        return (self[frame] for frame in range(len(self)))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(list(self), dtype or bool).reshape(self.shape)


def union(sequences: Sequence[MaskSequence], length: int, size: tuple[int, int]) -> MaskSequence:
    frames = (
        [code for masks in sequences if (code := masks.codes[frame])] for frame in range(length)
    )
    return MaskSequence([coco_mask.merge(codes) if codes else None for codes in frames], size)


def total_area(codes: Iterable[Rle | None]) -> int:
    return sum(int(coco_mask.area(code)) for code in codes if code)


def shared_area(first: Iterable[Rle | None], second: Iterable[Rle | None]) -> int:
    pairs = ([a, b] for a, b in zip(first, second, strict=True) if a and b)
    return sum(int(coco_mask.area(coco_mask.merge(pair, True))) for pair in pairs)
