"""From a sentence's candidates to its masks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from vos_d2.data.masks import MaskSequence
from vos_d2.modeling.frames import enlarge_logits
from vos_d2.modeling.result import Result, refuse_nan


@dataclass(frozen=True)
class Proposal:
    masks: MaskSequence
    score: float


@dataclass(frozen=True)
class RankedResult(Result):
    """Its score is that of the best candidate."""

    proposals: list[Proposal]  # every candidate, on the frames that the input asked to rank


@dataclass(frozen=True)
class MaskPainter:
    pixels: list[Tensor]  # per frame, [C, h, w]
    input_size: tuple[int, int]  # before padding
    output_size: tuple[int, int]

    def result(
        self, scores: Tensor, embeddings: Tensor, threshold: float, ranked_frames: Sequence[int]
    ) -> RankedResult:
        """scores: [K]. embeddings: [K, T, C]."""
        refuse_nan(scores)
        chosen = embeddings[scores > threshold]
        masks = self.paint(chosen, range(len(self.pixels)))
        proposals = [
            Proposal(self.paint(candidate[None], ranked_frames), score)
            for candidate, score in zip(embeddings, scores.tolist(), strict=True)
            if ranked_frames
        ]
        return RankedResult(masks, scores.max().item(), any(masks.codes), proposals)

    def paint(self, embeddings: Tensor, frames: Sequence[int]) -> MaskSequence:
        """The union of the masks of embeddings [K, T, C]."""
        if not len(embeddings):
            return MaskSequence([None] * len(frames), self.output_size)
        masks = (self._paint_frame(embeddings[:, t], self.pixels[t]) for t in frames)
        return MaskSequence.from_masks(masks, self.output_size)

    def _paint_frame(self, embeddings: Tensor, pixels: Tensor) -> np.ndarray:
        logits = (embeddings @ pixels.flatten(1)).unflatten(1, pixels.shape[1:])
        logits = enlarge_logits(logits, self.input_size, self.output_size)
        return (logits.mT.amax(0) > 0).cpu().numpy().T
