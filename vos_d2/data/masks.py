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


def compact_code(code: Rle | None) -> Rle | None:
    """A stored code as `MaskSequence` holds it: with text for its counts, and None if empty."""
    if code and isinstance(code["counts"], list):
        code = coco_mask.frPyObjects(code, *code["size"])
    return code if code and coco_mask.area(code) else None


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
