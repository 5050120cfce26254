"""Mask2Former's masked-attention decoder, with keys and values shared between sentences."""

from dataclasses import dataclass
from itertools import cycle
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers.models.mask2former.modeling_mask2former import Mask2FormerSinePositionEmbedding

from vos_d2.modeling.layers import Attention, Memory, mlp

from .encoder import VideoFeatures


@dataclass(frozen=True)
class FramePrediction:
    logits: Tensor  # [S, T, N]: is the token an object?
    mask_embeddings: Tensor  # [S, T, N, C]: times the pixel features, they give mask logits


@dataclass(frozen=True)
class DecodedFrames:
    tokens: Tensor  # O: [S, T, N, C]
    predictions: list[FramePrediction]  # before the first layer, then after each


@dataclass(frozen=True)
class FrameMemory:
    """All that the decoder needs of the frames, whatever the sentence."""

    layers: list[Memory]
    pixels: list[Tensor]  # [T, C, h * w]: the pixel features, resized to each level


class MaskedAttentionLayer(nn.Module):
    def __init__(self, dim: int, heads: int, feedforward_dim: int) -> None:
        super().__init__()
        self.cross_attn = Attention(dim, heads)
        self.cross_attn_norm = nn.LayerNorm(dim)
        self.self_attn = Attention(dim, heads)
        self.self_attn_norm = nn.LayerNorm(dim)
        self.feedforward = mlp(dim, feedforward_dim, dim)
        self.feedforward_norm = nn.LayerNorm(dim)

    def forward(self, tokens: Tensor, position: Tensor, memory: Memory, mask: Tensor) -> Tensor:
        """tokens: [T, S, N, C]. Sentences share the memory but never see each other's tokens."""
        attended = self.cross_attn((tokens + position).flatten(1, 2), memory, mask)
        tokens = self.cross_attn_norm(tokens + attended.view(tokens.shape))
        attended = self.self_attn(tokens + position, self.self_attn.remember(tokens, position))
        tokens = self.self_attn_norm(tokens + attended)
        return self.feedforward_norm(tokens + self.feedforward(tokens))


class FrameDecoder(nn.Module):
    def __init__(
        self, *, dim: int, heads: int, queries: int, layers: int, feedforward_dim: int
    ) -> None:
        super().__init__()
        self.query_position = nn.Parameter(torch.randn(queries, dim))
        self.level_embed = nn.Parameter(torch.randn(min(layers, 3), dim))
        self.pixel_position = Mask2FormerSinePositionEmbedding(dim // 2, normalize=True)
        self.layers = nn.ModuleList(
            MaskedAttentionLayer(dim, heads, feedforward_dim) for _ in range(layers)
        )
        self.norm = nn.LayerNorm(dim)
        self.class_embed = nn.Linear(dim, 1)
        self.mask_embed = mlp(dim, dim, dim, dim)

    def remember(self, video: VideoFeatures) -> FrameMemory:
        levels, pixels = [], []
        for maps, level_embed in zip(video.levels, self.level_embed, strict=False):
            position = self.pixel_position((1, *maps.shape[1:]), maps.device, torch.float32)
            levels.append((maps.flatten(2).mT + level_embed, position.flatten(2).mT))
            # Resizing is linear, so this equals shrinking each full mask, and costs far less.
            resized = F.interpolate(video.pixels.detach(), maps.shape[2:], mode="bilinear")
            pixels.append(resized.flatten(2))
        memories = [
            cast(MaskedAttentionLayer, layer).cross_attn.remember(*level)
            for layer, level in zip(self.layers, cycle(levels))
        ]
        return FrameMemory(memories, pixels)

    def forward(self, queries: Tensor, memory: FrameMemory) -> DecodedFrames:
        """queries: [S, T, N, C]."""
        tokens = queries.transpose(0, 1).contiguous()
        predictions = [self._predict(tokens)]
        for index, layer in enumerate(self.layers):
            embeddings = predictions[-1].mask_embeddings.detach().transpose(0, 1).flatten(1, 2)
            inside = embeddings @ memory.pixels[index % len(memory.pixels)] >= 0
            inside |= ~inside.any(-1, keepdim=True)  # an empty mask looks everywhere
            tokens = layer(tokens, self.query_position, memory.layers[index], inside)
            predictions.append(self._predict(tokens))
        return DecodedFrames(self.norm(tokens).transpose(0, 1), predictions)

    def _predict(self, tokens: Tensor) -> FramePrediction:
        tokens = self.norm(tokens)
        logits, embeddings = self.class_embed(tokens)[..., 0], self.mask_embed(tokens)
        return FramePrediction(logits.transpose(0, 1), embeddings.transpose(0, 1))
