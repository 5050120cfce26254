"""What each object looks like. A decoder that has only learned to segment forgets even colour."""

import math
from collections.abc import Sequence

from torch import Tensor, nn
from torch.nn import functional as F

from vos_d2.modeling.layers import mlp, pixel_centres, sample_points, start_small

from .encoder import VideoFeatures

OUTLINE_SAMPLES = 8  # along each side of the window
OUTLINE_WINDOW = 1.6  # in object sizes
DISC_RADIUS = 2 / math.sqrt(12)  # of a disc whose size, from its second moments, is 1


class PooledLooks(nn.Module):
    """Embeds each mask's outline, its mean colour and the backbone's features beneath it."""

    def __init__(self, backbone_channels: Sequence[int], dim: int) -> None:
        super().__init__()
        self.outline = nn.Sequential(mlp(OUTLINE_SAMPLES**2, dim), nn.LayerNorm(dim))
        self.colour = nn.Sequential(mlp(3, dim, dim), nn.LayerNorm(dim))
        self.features = start_small(nn.Linear(backbone_channels[2], dim))

    def forward(self, masks: Tensor, boxes: Tensor, video: VideoFeatures) -> Tensor:
        """masks: [S, T, N, h, w] at stride 4. boxes: [S, T, N, 4]. Returns [S, T, N, C]."""
        return (
            self.outline(outlines(masks, boxes))
            + self.colour(mean_beneath(masks, video.colours))
            + self.features(mean_beneath(masks, video.backbone[1]))
        )


def mean_beneath(masks: Tensor, maps: Tensor) -> Tensor:
    """[S, T, N, C]: maps [T, C, h, w], no finer than the masks, averaged over each mask."""
    weights = masks.transpose(0, 1).flatten(1, 2)
    if (shrink := masks.shape[-1] // maps.shape[-1]) > 1:
        weights = F.avg_pool2d(weights, shrink)
    weights = weights.flatten(2)
    means = weights @ maps.flatten(2).mT / weights.sum(-1, keepdim=True).clamp(min=1e-3)
    return means.unflatten(1, (len(masks), -1)).transpose(0, 1)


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
    return samples.view(*masks.shape[:3], -1) - disc
