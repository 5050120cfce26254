"""Each sentence picks, from the video's point tracks, those that start on what it describes."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vos_d2.modeling.layers import mlp

from .geometry import MOTION_CUES, motion_cues
from .text import TextFeatures

SUPPRESSION_RADIUS = 0.12  # of the frame's shorter side


@dataclass(frozen=True)
class TrackGrid:
    """All of a video's tracks."""

    points: Tensor  # [G, T, 2], in fractions of the frame's shorter side
    visible: Tensor  # [G, T] bool
    start: Tensor  # [G]
    features: Tensor  # [G, T, C]: the visual features beneath the points


@dataclass(frozen=True)
class Tracks:
    """Each sentence's tracks."""

    coordinates: Tensor  # [S, E, T, 3]: x, y and time
    embeddings: Tensor  # Z: [S, E, T, C]
    similarity: Tensor  # [S, G]: the logits by which they were chosen


class TrackSelector(nn.Module):
    def __init__(self, *, dim: int, count: int, suppression: bool, with_motion: bool) -> None:
        super().__init__()
        self.count = count
        self.radius = SUPPRESSION_RADIUS if suppression else 0.0
        self.text_projection = mlp(dim, dim, dim)
        self.motion = mlp(MOTION_CUES, dim, dim) if with_motion else None

    def forward(self, grid: TrackGrid, text: TextFeatures, times: Tensor) -> Tracks:
        first = grid.features[torch.arange(len(grid.start), device=times.device), grid.start]
        similarity = self.text_projection(text.appearance) @ first.T / math.sqrt(first.shape[-1])
        chosen = self.choose(similarity.detach(), grid.points)
        points, embeddings = grid.points[chosen], grid.features[chosen]
        if self.motion is not None:
            cues = motion_cues(F.pad(points, (0, 1)), grid.visible[chosen].float(), times)
            embeddings = embeddings + self.motion(cues)
        coordinates = torch.cat([points, times[:, None].expand(*points.shape[:-1], 1)], -1)
        return Tracks(coordinates, embeddings, similarity)

    def choose(self, similarity: Tensor, points: Tensor) -> Tensor:
        """[S, E]: the best tracks, passing over any that stay close to a better one."""
        scores, chosen = similarity.float(), []
        for _ in range(self.count):
            chosen.append(scores.argmax(-1))
            apart = (points - points[chosen[-1], None]).square().sum(-1).mean(-1)
            # Demoted rather than removed, so that a small grid still fills every slot.
            scores = scores - 1e3 * (apart < self.radius**2)
            scores = scores.scatter(-1, chosen[-1][:, None], -math.inf)
        return torch.stack(chosen, -1)
