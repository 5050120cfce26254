"""Inter-frame Motion Aggregation: from each frame's objects to trajectories and video tokens."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from vos_d2.modeling.layers import Attention, mlp, start_small

from .agreement import Agreement
from .geometry import MOTION_CUES, motion_cues
from .linking import Objects, link


@dataclass(frozen=True)
class Trajectories:
    tokens: Tensor  # O-hat: [S, N, T, C]
    mask_embeddings: Tensor  # [S, N, T, C], from the frame decoder
    video_tokens: Tensor  # V: [S, E, C]
    identities: Tensor  # O: [S, N, T, C]
    confidence: Tensor  # [S, N, T]


class Step(nn.Module):
    """How a layer's output replaces its input: through a residual or, as printed, outright."""

    def __init__(self, layer: nn.Module, dim: int, residual: bool) -> None:
        super().__init__()
        self.layer = layer
        self.norm = nn.LayerNorm(dim) if residual else None
        if residual:
            start_small([part for part in layer.modules() if isinstance(part, nn.Linear)][-1])

    def forward(self, tokens: Tensor, *context: Tensor) -> Tensor:
        output = self.layer(tokens, *context)
        return output if self.norm is None else self.norm(tokens + output)


class InterFrameAggregation(nn.Module):
    def __init__(
        self,
        *,
        dim: int,
        heads: int,
        feedforward_dim: int,
        with_motion: bool,
        word_fusion: bool,
        residuals: bool,
        predictive_linking: bool,
        aggregate: bool = True,
    ) -> None:
        super().__init__()
        self.predictive_linking = predictive_linking
        self.aggregate = aggregate
        self.motion = None
        with_motion &= aggregate
        if with_motion:
            self.motion = nn.Sequential(mlp(MOTION_CUES, 2 * dim, dim), nn.LayerNorm(dim))
        self.agreement = Agreement(dim) if with_motion and word_fusion else None
        if aggregate:
            self.local = Step(Attention(dim, heads), dim, residuals)
            self.semantic = Step(Attention(dim, heads), dim, residuals)
            self.temporal = Step(Attention(dim, heads), dim, residuals)
        self.selector = Step(Attention(dim, heads), dim, residuals)
        self.feedforward = Step(mlp(dim, feedforward_dim, dim), dim, residuals)

    def forward(self, objects: Objects, queries: Tensor, times: Tensor) -> Trajectories:
        """queries: Q_Inter, [S, E, C]. times: [T], from 0 to 1."""
        if self.aggregate:
            objects = objects.reorder(link(objects, times, self.predictive_linking))
        tokens = objects.tokens.transpose(1, 2)
        if self.aggregate:
            tokens = self._aggregate(tokens, objects, queries, times)
        video_tokens = self.feedforward(self.selector(queries, tokens.flatten(1, 2)))  # eq. 15
        embeddings, identities = (
            x.transpose(1, 2) for x in (objects.mask_embeddings, objects.identities)
        )
        return Trajectories(tokens, embeddings, video_tokens, identities, objects.confidence.mT)

    def _aggregate(
        self, tokens: Tensor, objects: Objects, queries: Tensor, times: Tensor
    ) -> Tensor:
        if self.motion is not None:
            centroids, sizes = objects.boxes.transpose(1, 2).split(2, -1)
            paths = torch.cat([centroids, sizes.log().mean(-1, keepdim=True) / 2], -1)
            motion = self.motion(motion_cues(paths, objects.confidence.mT, times))
            if self.agreement is not None:
                motion = self.agreement(motion, queries.mean(1))
            tokens = tokens + motion

        frames = torch.arange(len(times), device=times.device)
        tokens = self.local(tokens, tokens, (frames - frames[:, None]).abs() <= 1)  # eq. 13
        tokens = self.semantic(tokens.flatten(1, 2), queries).view(tokens.shape)  # eq. 14
        return self.temporal(tokens, tokens)
