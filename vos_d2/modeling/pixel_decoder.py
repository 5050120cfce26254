"""Mask2Former's pixel decoder: transformers' module, running on our deformable attention."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from transformers import Mask2FormerConfig
from transformers.models.mask2former.modeling_mask2former import (
    Mask2FormerPixelDecoder,
    Mask2FormerPreTrainedModel,
)

from ..ops import ms_deform_attn
from .layers import pixel_centres


class DeformableSelfAttention(nn.Module):
    """Stands in for transformers' layer, and takes over its parameters under the same names."""

    def __init__(self, original: Any) -> None:
        super().__init__()
        self.heads = original.n_heads
        self.sampling_offsets = original.sampling_offsets
        self.attention_weights = original.attention_weights
        self.value_proj = original.value_proj
        self.output_proj = original.output_proj

    def forward(
        self,
        hidden_states: Tensor,
        position_embeddings: Tensor,
        spatial_shapes_list: list[tuple[int, int]],
        **unused: Any,
    ) -> tuple[Tensor, Tensor]:
        shapes, device = spatial_shapes_list, hidden_states.device
        queries = hidden_states + position_embeddings
        weights = self.attention_weights(queries).unflatten(-1, (self.heads, -1)).softmax(-1)
        weights = weights.unflatten(-1, (len(shapes), -1))
        offsets = self.sampling_offsets(queries).view(*weights.shape, 2)

        # The caller's reference points follow autocast, and in bf16 miss by up to 0.75 pixels.
        centres = torch.cat([pixel_centres(*shape, device).flatten(0, 1) for shape in shapes])
        pixel = torch.tensor([[[1 / width, 1 / height]] for height, width in shapes], device=device)
        # Spelt out per head and point, so that the CPU vectorises along more than (x, y).
        layout = offsets.shape[2:]
        locations = torch.addcmul(
            centres.repeat(1, layout.numel() // 2),
            offsets.flatten(2).float(),
            pixel.expand(layout).flatten(),
        )

        value = self.value_proj(hidden_states).unflatten(-1, (self.heads, -1))
        attended = ms_deform_attn(value, shapes, locations.view_as(offsets), weights)
        return self.output_proj(attended), weights


def build_pixel_decoder(
    backbone_channels: Sequence[int], *, dim: int, heads: int, layers: int, feedforward_dim: int
) -> nn.Module:
    """A decoder for backbone features at strides 4, 8, 16 and 32."""
    config = Mask2FormerConfig(
        feature_size=dim,
        mask_feature_size=dim,
        num_attention_heads=heads,
        encoder_layers=layers,
        encoder_feedforward_dim=feedforward_dim,
    )
    decoder = Mask2FormerPixelDecoder(config, list(backbone_channels))
    # Outside a whole Mask2Former nothing does this, and `level_embed` would be raw memory.
    decoder.apply(Mask2FormerPreTrainedModel(config)._init_weights)
    for layer in decoder.encoder.layers:
        layer.self_attn = DeformableSelfAttention(layer.self_attn)
    return decoder
