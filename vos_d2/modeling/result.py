from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..data.masks import MaskSequence

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True)
class Result:
    """The answer to one prompt."""

    masks: MaskSequence  # bool [T, height, width]: all that the prompt refers to
    score: float  # from 0 to 1
    found: bool


def refuse_nan(scores: "Tensor") -> None:
    if scores.isnan().any():  # would otherwise pass for "not found"
        raise FloatingPointError("The model's scores are NaN: its weights are damaged.")
