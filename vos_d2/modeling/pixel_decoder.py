"""Mask2Former's pixel decoder: transformers' parameters, on our deformable attention.

The forward passes are ours, to keep every map channels-last and to copy none.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from transformers import Mask2FormerConfig
from transformers.models.mask2former.modeling_mask2former import (
    Mask2FormerPixelDecoder,
    Mask2FormerPixelDecoderEncoderLayer,
    Mask2FormerPreTrainedModel,
)

from ..ops import ms_deform_attn
from ..ops.convolution import convolve
from .layers import group_norm, pixel_centres

POINTS = 4  # for each head and level
CACHED_FEATURES = 2**21  # of the hidden layer at a time, so that they stay in the CPU's cache


@dataclass(frozen=True)
class Layout:
    """Of the joined levels, whose V positions are the queries."""

    shapes: list[tuple[int, int]]
    position: Tensor  # [V, C]
    # Spelt out per head and point, so that the CPU vectorises along more than (x, y).
    centres: Tensor  # [V, H * L * P * 2]
    pixel: Tensor  # [H * L * P * 2]: its width and height, as shares of its level


class DeformableLayer(Mask2FormerPixelDecoderEncoderLayer):
    def forward(self, tokens: Tensor, layout: Layout) -> Tensor:
        tokens = self.self_attn_layer_norm(self._attend(tokens, layout).add_(tokens))
        if not tokens.is_cpu or torch.is_grad_enabled():
            return self._feed_forward(tokens)
        parts = tokens.flatten(0, 1).split(CACHED_FEATURES // self.fc1.out_features)
        return torch.cat([*map(self._feed_forward, parts)]).view(tokens.shape)

    def _feed_forward(self, tokens: Tensor) -> Tensor:
        return self.final_layer_norm(self.fc2(self.fc1(tokens).relu_()).add_(tokens))

    def _attend(self, tokens: Tensor, layout: Layout) -> Tensor:
        attention, queries = self.self_attn, tokens + layout.position.to(tokens.dtype)
        heads, levels = attention.n_heads, len(layout.shapes)
        weights = attention.attention_weights(queries).unflatten(-1, (heads, -1)).softmax(-1)
        weights = weights.unflatten(-1, (levels, -1))
        # In bfloat16, a location would miss by up to 0.75 pixels.
        offsets = attention.sampling_offsets(queries).float()
        locations = torch.addcmul(layout.centres, offsets, layout.pixel).view(*weights.shape, 2)
        value = attention.value_proj(tokens).unflatten(-1, (heads, -1))
        return attention.output_proj(ms_deform_attn(value, layout.shapes, locations, weights))


class PixelDecoder(Mask2FormerPixelDecoder):
    def __init__(
        self, channels: Sequence[int], *, dim: int, heads: int, layers: int, feedforward_dim: int
    ) -> None:
        """channels: of the backbone's features at strides 4, 8, 16 and 32."""
        config = Mask2FormerConfig(
            feature_size=dim,
            mask_feature_size=dim,
            num_attention_heads=heads,
            encoder_layers=0,
            encoder_feedforward_dim=feedforward_dim,
        )
        super().__init__(config, list(channels))
        self.encoder.layers.extend(DeformableLayer(config) for _ in range(layers))
        # Outside a whole Mask2Former nothing does this, and `level_embed` would be raw memory.
        self.apply(Mask2FormerPreTrainedModel(config)._init_weights)

    def forward(self, features: Sequence[Tensor]) -> tuple[list[Tensor], Tensor]:
        """The levels at strides 32, 16 and 8, and the pixel features at stride 4."""
        coarse = features[:0:-1]
        projected = map(_normed, self.input_projections, coarse)
        tokens = torch.cat([maps.flatten(2).mT for maps in projected], 1)
        layout = self._layout([maps.shape[2:] for maps in coarse], tokens.device)
        for layer in self.encoder.layers:
            tokens = layer(tokens, layout)
        parts = tokens.split([height * width for height, width in layout.shapes], 1)
        levels = [
            part.contiguous().unflatten(1, shape).permute(0, 3, 1, 2)
            for part, shape in zip(parts, layout.shapes, strict=True)
        ]
        enlarged = F.interpolate(levels[-1], features[0].shape[2:], mode="bilinear")
        fused = _normed(self.layer_1, enlarged.add_(_normed(self.adapter_1, features[0])))
        return levels, self.mask_projection(fused.relu_())

    def _layout(self, shapes: list[Any], device: torch.device) -> Layout:
        positions = [
            self.position_embedding((1, 1, *shape), device, torch.float32)[0].flatten(1).T + embed
            for shape, embed in zip(shapes, self.level_embed, strict=True)
        ]
        centres = torch.cat([pixel_centres(h, w, device).flatten(0, 1) for h, w in shapes])
        pixel = torch.tensor([[[1 / width, 1 / height]] for height, width in shapes], device=device)
        pixel = pixel.expand(self.config.num_attention_heads, -1, POINTS, -1).flatten()
        return Layout(shapes, torch.cat(positions), centres.repeat(1, len(pixel) // 2), pixel)


def _normed(block: Any, maps: Tensor) -> Tensor:
    """A block's convolution and GroupNorm."""
    layer, norm = block[0], block[1]
    return group_norm(convolve(layer, maps, layer.weight, layer.bias), norm)
