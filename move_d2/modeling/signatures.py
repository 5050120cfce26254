"""A region in a frozen backbone's own terms. Nothing here is fitted to the training classes."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

TREND_WEIGHT = 1.75  # against the pose; more tells sitting from standing, less suits other actions
CENTRE_MOMENTUM = 0.01


class Signatures(nn.Module):
    """The pose and its trend, such that the dot product of two says how alike they are."""

    centre: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(channels))  # what all objects have in common

    @torch.no_grad()
    def forward(self, pooled: Tensor, times: Tensor, areas: Tensor) -> Tensor:
        """[V, R, 2 C], of features [V, R, T, C] at times [V, T] under masks of areas [V, R, T]."""
        shown, pooled = areas.clamp(max=1)[..., None], pooled.float()
        weights = shown / shown.sum(2, keepdim=True).clamp(min=1e-6)
        mean, filled = (weights * pooled).sum(2), weights.sum(2)
        if self.training and filled.any():
            self.centre.lerp_(mean.sum((0, 1)) / filled.sum(), CENTRE_MOMENTUM)
        pose = mean - filled * self.centre

        times = times[:, None, :, None]
        offsets = times - (weights * times).sum(2, keepdim=True)
        spread = (weights * offsets.square()).sum(2).clamp(min=1e-3)
        slope = (weights * offsets * pooled).sum(2) / spread
        # A trend that is small beside the pose is mostly noise, and counts for little.
        _, trend = F.normalize(torch.cat([pose, slope], -1), dim=-1).chunk(2, -1)
        return torch.cat([F.normalize(pose, dim=-1), TREND_WEIGHT**0.5 * trend], -1)
