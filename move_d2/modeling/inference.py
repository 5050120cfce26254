"""From a whole video and its examples to each way's masks."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

from vos_d2.data.masks import MaskSequence, encode_mask
from vos_d2.errors import UserError
from vos_d2.modeling.frames import enlarge_logits
from vos_d2.modeling.result import Result, refuse_nan

from .inputs import Example
from .network import MotionAppearanceNetwork, mask_cells
from .prototypes import Prototypes


@dataclass(frozen=True)
class ClipPlan:
    """How a query is cut up, which bounds the memory that it takes."""

    window: int  # consecutive frames; 0: the whole video
    clip_length: int  # a window is dealt out into clips of about this many frames; 0: it is one

    def clips(self, length: int) -> list[tuple[Tensor, Tensor]]:
        """Each clip's frame indices, and their times from 0 to 1 across its window."""
        clips = []
        for window in torch.arange(length).split(self.window or length):
            times = torch.linspace(0, 1, len(window))
            count = max(1, round(len(window) / (self.clip_length or len(window))))
            clips += [(window[first::count], times[first::count]) for first in range(count)]
        return clips


def describe_ways(
    network: MotionAppearanceNetwork, ways: Sequence[Sequence[Example]], device: torch.device
) -> Prototypes:
    """[1, N, ...]. Examples may differ in length and size, and ways in their number of shots."""

    def describe(example: Example) -> Prototypes:
        frames, masks, times = (
            part[None].to(device) for part in (example.frames, example.masks, example.times)
        )
        return network.prototypes(network.encoder(frames, times), mask_cells(masks[None]))

    described = []
    for number, examples in enumerate(ways):
        for example in examples:
            _check_example(example, number)
        shots = Prototypes.concatenate([describe(example) for example in examples], 1)
        described.append(shots.map(lambda part: part.mean(1, keepdim=True)))
    return Prototypes.concatenate(described, 1)


def _check_example(example: Example, way: int) -> None:
    length, _, *size = example.frames.shape
    if example.masks.shape != (length, *size):
        raise UserError(
            f"An example of way {way} has frames of {(length, *size)} in length, height and width, "
            f"but masks of {tuple(example.masks.shape)}. Give one mask of its size for each frame."
        )
    if not example.masks.any():
        raise UserError(f"An example of way {way} has an empty mask. Mark the object that moves.")


def predict(
    network: MotionAppearanceNetwork, frames: Tensor, ways: Prototypes, plan: ClipPlan
) -> tuple[list[Tensor], Tensor]:
    """Each frame's mask logits [N, h, w], and the ways' match logits [N]."""
    masks: dict[int, Tensor] = {}
    matches = []
    for indices, times in plan.clips(len(frames)):
        clip, times = (part[None].to(ways.cls.device) for part in (frames[indices], times))
        prediction = network(network.prepare_query(network.encoder(clip, times)), ways)
        masks |= dict(zip(indices.tolist(), prediction.masks[0].unbind(1), strict=True))
        matches.append(prediction.matches[0])
    return [masks[t] for t in range(len(frames))], torch.stack(matches).mean(0)


def paint(
    masks: list[Tensor],
    scores: Tensor,
    threshold: float,
    input_size: Sequence[int],
    size: tuple[int, int],
) -> list[Result]:
    """A way that scores above the threshold gets its mask. Overlaps go to the surer way."""
    refuse_nan(scores)
    codes: list[list] = [[None] * len(masks) for _ in scores]
    chosen = (scores > threshold).nonzero()[:, 0]
    for t, logits in enumerate(masks if len(chosen) else []):
        logits = enlarge_logits(logits[chosen], input_size, size)
        inside = logits > 0
        if len(chosen) > 1:
            sureness = logits.sigmoid() * scores[chosen, None, None] * inside
            inside &= F.one_hot(sureness.max(0).indices, len(chosen)).permute(2, 0, 1).bool()
        for way, mask in zip(chosen.tolist(), inside.cpu().numpy(), strict=True):
            codes[way][t] = encode_mask(mask) if mask.any() else None
    return [
        Result(MaskSequence(way, size), score, any(way))
        for way, score in zip(codes, scores.tolist(), strict=True)
    ]
