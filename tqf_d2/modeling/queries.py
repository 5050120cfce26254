"""The three kinds of query (section 3.2)."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from vos_d2.modeling.layers import SINE_WIDTH, Attention, mlp, sine_code

from .encoder import VideoFeatures
from .text import TextFeatures
from .tracks import Tracks


class AppearanceQueries(nn.Module):
    """The static words descend the feature pyramid, looking only where they matched above.

    With no `backbone_channels`, they look at nothing.
    """

    def __init__(
        self, *, dim: int, heads: int, count: int, top_k: int, backbone_channels: Sequence[int]
    ) -> None:
        super().__init__()
        self.top_k = top_k
        self.level_attention = nn.ModuleList(
            Attention(dim, heads, channels) for channels in reversed(backbone_channels)
        )
        self.level_mlp = nn.ModuleList(mlp(dim, dim, dim) for _ in backbone_channels)
        self.initial = nn.Parameter(torch.randn(count, dim))
        self.attention = Attention(dim, heads)
        self.mlp = mlp(dim, dim, dim, start_at_zero=True)

    def forward(self, video: VideoFeatures, text: TextFeatures) -> Tensor:
        """Q_App: [S, T, N, C]."""
        aligned = self.align(video, text)
        attended = self.attention(self.initial, aligned, text.static[:, None, None])
        return self.initial + self.mlp(attended)  # eq. 4

    def align(self, video: VideoFeatures, text: TextFeatures) -> Tensor:
        """H^1: [S, T, W, C]."""
        frames, _, height, width = video.backbone[0].shape
        frame = torch.arange(frames, device=text.words.device)[:, None]
        positions = torch.arange(height * width, device=frame.device)
        positions = positions.expand(len(text.words), frames, -1)
        aligned = text.words[:, None]
        if not self.level_attention:
            return aligned.expand(-1, frames, -1, -1)
        for level, maps in enumerate(video.backbone):
            attention = self.level_attention[level]
            assert isinstance(attention, Attention)
            features = maps.flatten(2).mT
            # All sentences share the top level's keys and values.
            memory = attention.remember(features[frame, positions] if level else features)
            weights = attention.weights(aligned, memory)
            attended = attention.join_heads(weights @ memory.values)
            aligned = aligned + self.level_mlp[level](attended)  # eq. 2, then eq. 3

            relevance = (weights.detach().sum(2) * text.static[:, None, :, None]).sum(2)
            best = relevance.topk(min(self.top_k, relevance.shape[-1])).indices
            positions = _children(positions.gather(-1, best), maps.shape[-1])
        return aligned


def _children(positions: Tensor, width: int) -> Tensor:
    """The 2x2 cells beneath each flat position, in a map twice as fine."""
    corner = 4 * width * (positions // width) + 2 * (positions % width)
    return torch.cat([corner, corner + 1, corner + 2 * width, corner + 2 * width + 1], -1)


class IntraFrameQueries(nn.Module):
    """What relation between objects the sentence asks for. The same in every frame."""

    def __init__(self, *, dim: int, heads: int, count: int, sentence: bool = True) -> None:
        super().__init__()
        self.sentence = sentence
        self.initial = nn.Parameter(torch.randn(count, dim) * 0.1)
        self.attention = Attention(dim, heads)
        self.mlp = mlp((1 + sentence) * dim, dim, dim)

    def forward(self, text: TextFeatures) -> Tensor:
        """Q_Intra: [S, I, C]."""
        attended = self.attention(self.initial, text.words, text.relational[:, None])
        if self.sentence:
            attended = torch.cat([attended, text.sentence[:, None].expand_as(attended)], -1)
        return self.initial + self.mlp(attended)  # eq. 5


class InterFrameQueries(nn.Module):
    """What motion the sentence asks for, pooled from the point tracks."""

    def __init__(
        self, *, dim: int, heads: int, count: int, residual: bool, positions: bool = True
    ) -> None:
        super().__init__()
        self.residual = residual
        self.initial = nn.Parameter(torch.randn(count, dim) * 0.1)
        self.attention = Attention(dim, heads)
        self.mlp = mlp(dim, dim, dim)
        self.positions = positions
        if positions:
            self.identity = nn.Parameter(torch.randn(count, dim) * 0.1)
            self.query_position = mlp(dim, dim, dim)
            self.track_position = mlp(dim, dim, dim)
            self.coordinates = nn.Linear(3 * SINE_WIDTH, dim, bias=False)

    def forward(self, tracks: Tracks | None, text: TextFeatures) -> Tensor:
        """Q_Inter: [S, E, C]."""
        attended = self.attention(self.initial, text.words, text.motion[:, None])
        queries = motion = self.initial + self.mlp(attended)  # eq. 6
        if tracks is None:
            return motion

        keys = embeddings = tracks.embeddings.flatten(1, 2)
        if self.positions:  # eq. 7
            place = self.coordinates(sine_code(tracks.coordinates.flatten(1, 2)))
            queries = motion + self.identity + self.query_position(motion)
            keys = embeddings + place + self.track_position(embeddings)

        weights = (queries @ keys.mT / math.sqrt(keys.shape[-1])).softmax(-1)
        pooled = weights @ embeddings  # eq. 8
        return motion + pooled if self.residual else pooled
