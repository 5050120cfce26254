"""Each sentence picks, from the video's point tracks, those that start on what it describes."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vos_d2.modeling.layers import mlp

from .geometry import MOTION_CUES, motion_cues
from .text import TextFeatures


@dataclass(frozen=True)
class TrackGrid:
    """All of a video's tracks."""

    points: Tensor  # [G, T, 2], in fractions of the frame's shorter side
    visible: Tensor  # [G, T] bool
    features: Tensor  # [G, T, C]: the visual features beneath the points


@dataclass(frozen=True)
class Tracks:
    """Each sentence's tracks."""

    coordinates: Tensor  # [S, E, T, 3]: x, y and time
    embeddings: Tensor  # Z: [S, E, T, C]
    similarity: Tensor  # [S, G]: the logits by which they were chosen


class TrackSelector(nn.Module):
    def __init__(self, *, dim: int, count: int, with_motion: bool) -> None:
        super().__init__()
        self.count = count
        self.text_projection = mlp(dim, dim, dim)
        self.motion = mlp(MOTION_CUES, dim, dim) if with_motion else None

    def forward(self, grid: TrackGrid, text: TextFeatures, times: Tensor) -> Tracks:
        first = grid.features[:, 0]
        similarity = self.text_projection(text.appearance) @ first.T / math.sqrt(first.shape[-1])
        chosen = similarity.detach().topk(min(self.count, len(first))).indices
        points, embeddings = grid.points[chosen], grid.features[chosen]
        if self.motion is not None:
            cues = motion_cues(F.pad(points, (0, 1)), grid.visible[chosen].float(), times)
            embeddings = embeddings + self.motion(cues)
        coordinates = torch.cat([points, times[:, None].expand(*points.shape[:-1], 1)], -1)
        return Tracks(coordinates, embeddings, similarity)
