"""From a sentence's candidates to its masks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from torch import Tensor
from torch.nn import functional as F

from vos_d2.data.masks import MaskSequence

from .encoder import MASK_STRIDE


@dataclass(frozen=True)
class Proposal:
    masks: MaskSequence
    score: float


@dataclass(frozen=True)
class Result:
    masks: MaskSequence  # bool [T, height, width]: all that the sentence refers to
    score: float  # of the best candidate
    found: bool
    proposals: list[Proposal]  # every candidate, on the frames that the input asked to rank


@dataclass(frozen=True)
class MaskPainter:
    pixels: list[Tensor]  # per frame, [C, h, w]
    input_size: tuple[int, int]  # before padding
    output_size: tuple[int, int]

    def result(
        self, scores: Tensor, embeddings: Tensor, threshold: float, ranked_frames: Sequence[int]
    ) -> Result:
        """scores: [K]. embeddings: [K, T, C]."""
        if scores.isnan().any():  # would otherwise pass for "not found"
            raise FloatingPointError("The model's scores are NaN: its weights are damaged.")
        chosen = embeddings[scores > threshold]
        masks = self.paint(chosen, range(len(self.pixels)))
        proposals = [
            Proposal(self.paint(candidate[None], ranked_frames), score)
            for candidate, score in zip(embeddings, scores.tolist(), strict=True)
            if ranked_frames
        ]
        return Result(masks, scores.max().item(), any(masks.codes), proposals)

    def paint(self, embeddings: Tensor, frames: Sequence[int]) -> MaskSequence:
        """The union of the masks of embeddings [K, T, C]."""
        if not len(embeddings):
            return MaskSequence([None] * len(frames), self.output_size)
        masks = (self._paint_frame(embeddings[:, t], self.pixels[t]) for t in frames)
        return MaskSequence.from_masks(masks, self.output_size)

    def _paint_frame(self, embeddings: Tensor, pixels: Tensor) -> np.ndarray:
        logits = (embeddings @ pixels.flatten(1)).float().unflatten(1, pixels.shape[1:])
        height, width = self.output_size
        # The nudge keeps rounding from losing the last row or column.
        scales = [
            MASK_STRIDE * after / before + 1e-6
            for before, after in zip(self.input_size, self.output_size, strict=True)
        ]
        # Transposed, because run-length codes go down the columns.
        logits = F.interpolate(logits.mT[:, None], scale_factor=scales[::-1], mode="bilinear")
        return (logits[:, 0, :width, :height].amax(0) > 0).cpu().numpy().T
