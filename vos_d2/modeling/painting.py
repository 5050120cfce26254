"""From coarse logits to run-length codes at the video's size. Only the object's box is computed."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
from pycocotools import mask as coco_mask
from torch import Tensor

from ..data.masks import Rle, encode_box
from .frames import MASK_STRIDE


@dataclass(frozen=True)
class Painter:
    """Logits are [K, h, w], at MASK_STRIDE over a padded frame of `input_size`."""

    input_size: tuple[int, int]
    size: tuple[int, int]

    def union(self, logits: Tensor) -> Rle | None:
        if not (box := self._enlarge(logits)):
            return None
        enlarged, corner = box
        return encode_box(enlarged.max(0).T > 0, corner, self.size)

    def each(self, logits: Tensor) -> list[Rle | None]:
        return [self.union(one[None]) for one in logits]

    def rivals(self, logits: Tensor, weights: Tensor) -> list[Rle | None]:
        """A pixel that several claim goes to the highest probability times weight [K]."""
        codes = self.each(logits)
        shown = [code for code in codes if code]
        overlap = len(shown) > 1 and coco_mask.area(shown).sum() > coco_mask.area(
            coco_mask.merge(shown)
        )
        if not overlap or not (box := self._enlarge(logits)):
            return codes
        enlarged, corner = torch.from_numpy(box[0]), box[1]
        sureness = enlarged.sigmoid() * weights.cpu()[:, None, None] - (enlarged <= 0).float()
        winner, claimed = sureness.max(0).indices.numpy(), box[0] > 0
        return [encode_box(((winner == k) & c).T, corner, self.size) for k, c in enumerate(claimed)]

    def _enlarge(self, logits: Tensor) -> tuple[np.ndarray, tuple[int, int]] | None:
        """[K, width, height] of the box around all positive logits, and its (top, left)."""
        cells = logits.float().cpu().numpy()
        positive = (cells > 0).any(0)
        if not positive.any():
            return None
        weights, spans, corner = [], [], []
        for axis, (old, new) in enumerate(zip(self.input_size, self.size, strict=True)):
            used = np.flatnonzero(positive.any(1 - axis))
            matrix = _interpolation(positive.shape[axis], old, new)
            reached = np.flatnonzero(matrix[:, used[0] : used[-1] + 1].any(1))
            if not len(reached):  # it lies in the padding
                return None
            spans.append(slice(max(0, used[0] - 1), used[-1] + 2))
            weights.append(matrix[reached[0] : reached[-1] + 1, spans[-1]])
            corner.append(int(reached[0]))
        # Transposed, because run-length codes go down the columns.
        box = cells[:, spans[0], spans[1]].swapaxes(1, 2)
        return weights[1] @ box @ weights[0].T, (corner[0], corner[1])


@lru_cache(maxsize=16)
def _interpolation(cells: int, input_length: int, length: int) -> np.ndarray:
    """[length, cells]: the weights of bilinear enlargement along one side."""
    places = (np.arange(length) + 0.5) * input_length / (length * MASK_STRIDE) - 0.5
    distances = np.abs(places.clip(0, cells - 1)[:, None] - np.arange(cells))
    return (1 - distances).clip(min=0).astype(np.float32)
