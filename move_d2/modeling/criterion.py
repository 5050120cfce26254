"""The losses (section 5, implementation details) and the auxiliary classifiers (eq. 4, 5)."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vos_d2.modeling.frames import MASK_STRIDE

from .inputs import NO_CLASS, TrainingEpisode
from .matching import MatchingScore
from .network import Prediction
from .prototypes import Prototypes


@dataclass(frozen=True)
class LossWeights:
    cross_entropy: float
    iou: float
    match: float
    pair: float
    mistake: float  # within the pair loss: a false match, against a missed one
    object_class: float
    motion_class: float


def mask_losses(logits: Tensor, truth: Tensor) -> tuple[Tensor, Tensor]:
    """Cross-entropy and 1 - IoU, [...], of logits [..., T, h, w] against full-size truth."""
    enlarged = F.interpolate(logits.flatten(0, -4).float(), None, MASK_STRIDE, "bilinear")
    height, width = truth.shape[-2:]
    logits = enlarged[..., :height, :width].reshape(*truth.shape[:-3], -1)
    truth, masks = truth.flatten(-3).float(), logits.sigmoid()
    cross_entropy = F.binary_cross_entropy_with_logits(logits, truth, reduction="none").mean(-1)
    overlap = (masks * truth).sum(-1)
    return cross_entropy, 1 - overlap / (masks.sum(-1) + truth.sum(-1) - overlap).clamp(min=1)


def mean_where(values: Tensor, chosen: Tensor) -> Tensor:
    """Zero if nothing is chosen, but still part of the graph, as DDP requires."""
    return (values * chosen).sum() / chosen.sum().clamp(min=1)


class Criterion(nn.Module):
    def __init__(
        self,
        *,
        weights: LossWeights,
        object_classifier: nn.Linear | None,
        motion_classifier: nn.Linear | None,
        hard_negatives: bool,
        draw_all: bool = False,
    ) -> None:
        super().__init__()
        self.weights = weights
        self.object_classifier = object_classifier
        self.motion_classifier = motion_classifier
        self.hard_negatives = hard_negatives
        self.draw_all = draw_all  # the decoder is to draw every object, whatever the way

    def forward(
        self,
        episode: TrainingEpisode,
        regions: Prototypes,  # [V * R, ...]
        proposals: Tensor,
        prediction: Prediction,
        score: MatchingScore,
    ) -> dict[str, Tensor]:
        weights, targets = self.weights, episode.targets()
        present = targets.flatten(2).any(-1)
        match = F.binary_cross_entropy_with_logits(prediction.matches, present.float())
        foreground = episode.foreground[: len(proposals)]
        if self.draw_all:
            targets, present = foreground[:, None].expand_as(targets), torch.ones_like(present)
        mask_ce, mask_iou = mask_losses(prediction.masks, targets)
        proposal_ce, proposal_iou = mask_losses(proposals, foreground)
        losses = {
            "loss_mask_ce": weights.cross_entropy * mean_where(mask_ce, present),
            "loss_mask_iou": weights.iou * mean_where(mask_iou, present),
            "loss_proposal_ce": weights.cross_entropy * proposal_ce.mean(),
            "loss_proposal_iou": weights.iou * proposal_iou.mean(),
            "loss_match": weights.match * match,
        }
        seen = episode.regions.flatten(0, 1).flatten(1).any(1)
        actions = episode.actions.flatten().where(seen, NO_CLASS)
        categories = episode.categories.flatten().where(seen, NO_CLASS)
        if self.hard_negatives:
            losses["loss_pairs"] = weights.pair * _pair_loss(
                score, regions, actions, weights.mistake
            )
        if self.object_classifier:
            logits = self.object_classifier(regions.appearance)
            losses["loss_object_class"] = weights.object_class * _class_loss(logits, categories)
        if self.motion_classifier:
            logits = self.motion_classifier(regions.motion)
            losses["loss_motion_class"] = weights.motion_class * _class_loss(logits, actions)
        return losses


def _class_loss(logits: Tensor, classes: Tensor) -> Tensor:
    losses = F.cross_entropy(logits.float(), classes, ignore_index=NO_CLASS, reduction="none")
    return mean_where(losses, classes != NO_CLASS)


def _pair_loss(score: MatchingScore, regions: Prototypes, actions: Tensor, cost: float) -> Tensor:
    """Match every true region with every other. Those of one clip share all but their motion.

    Each opinion is scored alone, or the one that memorises the training classes would do it all.
    """
    logits = score.opinions(regions.map(lambda part: part[:, None]), regions)
    known = actions != NO_CLASS
    pairs, same = torch.triu(known[:, None] & known, 1), actions[:, None] == actions
    missed, mistaken = F.softplus(-logits).mean(-1), F.softplus(logits).mean(-1)
    return mean_where(missed, pairs & same) + cost * mean_where(mistaken, pairs & ~same)
