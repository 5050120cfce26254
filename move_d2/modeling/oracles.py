"""The oracles of Table 8. Each replaces one half of the answer with the truth."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from vos_d2.data.masks import MaskSequence
from vos_d2.modeling.cache import FeatureCache
from vos_d2.modeling.frames import cut_windows
from vos_d2.modeling.result import Result

from .inference import Segmenter
from .network import mask_cells
from .prototypes import Prototypes

ORACLES = ("none", "motion", "mask")


def true_scores(truth: Sequence[MaskSequence]) -> Tensor:
    """The motion oracle knows which ways are present."""
    return torch.tensor([float(any(masks.codes)) for masks in truth])


def match_true_masks(
    segmenter: Segmenter, frames: Iterable[Tensor], ways: Prototypes, truth: Sequence[MaskSequence]
) -> list[Result]:
    """The mask oracle is given each way's true masks, and only decides whether they match."""
    network, threshold = segmenter.network, segmenter.threshold
    matches, start = [], 0
    for window, _ in cut_windows(frames, segmenter.window):
        for clip in segmenter.clips(window, FeatureCache(0), None):
            true = torch.from_numpy(
                np.array([np.asarray(way.on((start + clip.indices).tolist())) for way in truth])
            )
            true = F.interpolate(true.float(), window.shape[-2:], mode="area")
            regions = network.prototypes(
                clip.query.clips, mask_cells(true[None].to(segmenter.device))
            )
            matches.append(network.matching_score(regions, ways)[0])
        start += len(window)
    results = []
    for masks, score in zip(truth, torch.stack(matches).mean(0).sigmoid().tolist(), strict=True):
        codes = masks.codes if score > threshold else [None] * len(masks)
        results.append(Result(MaskSequence(codes, masks.size), score, any(codes)))
    return results
