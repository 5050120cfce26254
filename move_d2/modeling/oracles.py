"""The oracles of Table 8. Each replaces one half of the answer with the truth."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from vos_d2.data.masks import MaskSequence
from vos_d2.modeling.result import Result

from .inference import ClipPlan
from .network import MotionAppearanceNetwork, mask_cells
from .prototypes import Prototypes

ORACLES = ("none", "motion", "mask")


def true_scores(truth: Sequence[MaskSequence]) -> Tensor:
    """The motion oracle knows which ways are present."""
    return torch.tensor([float(any(masks.codes)) for masks in truth])


def match_true_masks(
    network: MotionAppearanceNetwork,
    frames: Tensor,
    ways: Prototypes,
    plan: ClipPlan,
    truth: Sequence[MaskSequence],
    threshold: float,
) -> list[Result]:
    """The mask oracle is given each way's true masks, and only decides whether they match."""
    matches = []
    for indices, times in plan.clips(len(frames)):
        true = torch.from_numpy(np.array([[way[t] for t in indices] for way in truth]))
        true = F.interpolate(true.float(), frames.shape[-2:], mode="area")
        clip, times, true = (p[None].to(ways.cls.device) for p in (frames[indices], times, true))
        regions = network.prototypes(network.encoder(clip, times), mask_cells(true))
        matches.append(network.matching_score(regions, ways)[0])
    results = []
    for masks, score in zip(truth, torch.stack(matches).mean(0).sigmoid().tolist(), strict=True):
        codes = masks.codes if score > threshold else [None] * len(masks)
        results.append(Result(MaskSequence(codes, masks.size), score, any(codes)))
    return results
