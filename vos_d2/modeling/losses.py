"""Mask2Former's set loss.

B: images, S: sets of candidates for an image, K: candidates in a set, O: true objects, P: points.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torch.nn import functional as F

from .layers import pixel_centres


def scattered_points(images: int, size: Sequence[int], count: int, device: torch.device) -> Tensor:
    """[images, about count, 2]: one random point in each cell of a grid over the image.

    A loss on these is an unbiased estimate of the loss at full resolution.
    """
    rows = max(1, round(math.sqrt(count * size[0] / size[1])))
    columns = max(1, count // rows)
    centres = pixel_centres(rows, columns, device).flatten(0, 1)
    jitter = torch.rand(images, *centres.shape, device=device) - 0.5
    return centres + jitter / centres.new_tensor([columns, rows])


def pairwise_mask_losses(logits: Tensor, truth: Tensor) -> tuple[Tensor, Tensor]:
    """Cross-entropy and Dice loss, [..., K, O], of logits [..., K, P] against truth [..., O, P]."""
    cross_entropy = F.softplus(logits).sum(-1, keepdim=True) - logits @ truth.mT
    masks = logits.sigmoid()
    areas = masks.sum(-1, keepdim=True) + truth.sum(-1).unsqueeze(-2)
    return cross_entropy / logits.shape[-1], 1 - (2 * (masks @ truth.mT) + 1) / (areas + 1)


def match(cost: Tensor, wanted: Tensor) -> Tensor:
    """[..., K, O], set for the cheapest one-to-one pairs with the objects wanted [..., O]."""
    costs = cost.detach().nan_to_num(0, 0, 0).flatten(0, -3).cpu().numpy()
    pairs = np.zeros(costs.shape, bool)
    for index, present in enumerate(wanted.flatten(0, -2).cpu().numpy()):
        objects = np.flatnonzero(present)
        rows, columns = linear_sum_assignment(costs[index][:, objects])
        pairs[index, rows, objects[columns]] = True
    return torch.from_numpy(pairs).view(cost.shape).to(cost.device)


@dataclass(frozen=True)
class SetLoss:
    """Match candidates to objects, then score the matched masks and every confidence."""

    class_weight: float
    mask_weight: float
    dice_weight: float

    def __call__(
        self, class_logits: Tensor, mask_logits: Tensor, truth: Tensor, wanted: Tensor
    ) -> tuple[dict[str, Tensor], Tensor]:
        """The losses, per wanted object, and the matched pairs [B, S, K, O].

        Shapes: [B, S, K], [B, S * K, P], [B, O, P] and [B, S, O].
        """
        cross_entropy, dice = (
            weight * loss.unflatten(1, class_logits.shape[1:])
            for weight, loss in zip(
                (self.mask_weight, self.dice_weight),
                pairwise_mask_losses(mask_logits, truth),
                strict=True,
            )
        )
        confidence = self.class_weight * class_logits.sigmoid().unsqueeze(-1)
        pairs = match(cross_entropy + dice - confidence, wanted)
        classes = F.binary_cross_entropy_with_logits(
            class_logits, pairs.any(-1).float(), reduction="sum"
        )
        # A set with no object counts as one, or clips without targets would outweigh the rest.
        count = wanted.sum(-1).clamp(min=1).sum()
        losses = {
            "class": self.class_weight * classes / count,
            "mask": (cross_entropy * pairs).sum() / count,
            "dice": (dice * pairs).sum() / count,
        }
        return losses, pairs
