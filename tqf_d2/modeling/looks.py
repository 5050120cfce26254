"""What each object looks like. A decoder that has only learned to segment forgets even colour."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vos_d2.modeling.layers import pixel_centres, sample_points

from .encoder import VideoFeatures

OUTLINE_SAMPLES = 8  # along each side of the window
OUTLINE_WINDOW = 1.6  # in object sizes
OUTLINE_GAIN = 3.0  # brings outlines to about the size of features
DISC_RADIUS = 2 / math.sqrt(12)  # of a disc whose size, from its second moments, is 1


class PooledLooks(nn.Module):
    """Embeds each mask's outline, and the backbone's features beneath it at strides 8 and 16."""

    def __init__(self, backbone_channels: Sequence[int], dim: int) -> None:
        super().__init__()
        width = backbone_channels[1] + backbone_channels[2] + OUTLINE_SAMPLES**2
        self.projection = nn.Sequential(nn.Linear(width, dim), nn.LayerNorm(dim))

    def forward(self, masks: Tensor, boxes: Tensor, video: VideoFeatures) -> Tensor:
        """masks: [S, T, N, h, w] at stride 4. boxes: [S, T, N, 4]. Returns [S, T, N, C]."""
        weights, looks = masks.transpose(0, 1).flatten(1, 2), [outlines(masks, boxes)]
        for maps in video.backbone[2], video.backbone[1]:
            weights = F.avg_pool2d(weights, 2)
            pooled = F.normalize(weights.flatten(2), p=1, dim=2, eps=1e-3) @ maps.flatten(2).mT
            looks.append(pooled.unflatten(1, (len(masks), -1)).transpose(0, 1))
        return self.projection(torch.cat(looks, -1))


def outlines(masks: Tensor, boxes: Tensor) -> Tensor:
    """[S, T, N, OUTLINE_SAMPLES ** 2]: how each mask differs from a disc, at any place or size."""
    height, width = masks.shape[-2:]
    window = pixel_centres(OUTLINE_SAMPLES, OUTLINE_SAMPLES, masks.device).flatten(0, 1)
    window = OUTLINE_WINDOW * (window - 0.5)
    centroids, sizes = boxes.reshape(-1, 1, 4).split(2, -1)
    points = centroids + window * sizes.prod(-1, keepdim=True).sqrt()
    points = points * min(height, width) / points.new_tensor([width, height])
    samples = sample_points(masks.reshape(-1, 1, height, width), points)
    disc = (0.5 + 4 * (DISC_RADIUS - window.norm(dim=-1))).clamp(0, 1)
    return OUTLINE_GAIN * (samples.view(*masks.shape[:3], -1) - disc)
