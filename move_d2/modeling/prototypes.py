"""The DMA module (section 4.3): from a region of a clip to its prototypes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vos_d2.modeling.layers import SINE_WIDTH, sine_code

from .courses import mask_path, resample
from .encoder import ClipFeatures
from .signatures import Signatures
from .transformer import TransformerLayer

LEAST_AREA = 0.05  # in cells; a smaller mask fades out, so that an empty one pools to zero


@dataclass(frozen=True)
class Prototypes:
    """No shape depends on the clip's length or size, so any clips' prototypes can be averaged."""

    dma: Tensor  # P_dma: [..., P, C]
    cls: Tensor  # [..., C]
    appearance: Tensor  # AvgPool(P_a): [..., C]
    motion: Tensor  # AvgPool(P_m): [..., M]
    course: Tensor  # P_m at evenly spaced moments: [..., S, M]
    path: Tensor  # of the mask itself: [..., S, PATH_WIDTH]
    signature: Tensor  # [..., 2 B], or [..., 0] if the model has none

    def map(self, function: Callable[[Tensor], Tensor]) -> "Prototypes":
        return Prototypes(*(function(getattr(self, field.name)) for field in fields(self)))

    @staticmethod
    def concatenate(parts: Sequence["Prototypes"], dim: int) -> "Prototypes":
        names = [field.name for field in fields(Prototypes)]
        return Prototypes(*(torch.cat([getattr(p, name) for p in parts], dim) for name in names))


def mask_pool(maps: Tensor, masks: Tensor) -> Tensor:
    """Eq. 2: maps [V, T, h, w, C] and masks [V, R, T, h, w] give [V, R, T, C]."""
    weights = masks / masks.sum((-2, -1), keepdim=True).clamp(min=LEAST_AREA)
    return (weights.flatten(-2).transpose(1, 2) @ maps.flatten(2, 3)).transpose(1, 2)


class PrototypeExtractor(nn.Module):
    def __init__(
        self,
        *,
        dim: int,
        motion_dim: int,
        heads: int,
        count: int,
        layers: int,
        use_motion: bool,
        use_appearance: bool,
        masked_motion: bool,
        signatures: Signatures | None = None,
    ) -> None:
        super().__init__()
        self.motion_dim = motion_dim
        self.masked_motion = masked_motion
        self.signatures = signatures
        self.queries = nn.Parameter(0.1 * torch.randn(1 + count, dim))  # [CLS], then Q_dma
        widths = {"motion": motion_dim * use_motion, "appearance": dim * use_appearance}
        self.embeddings = nn.ModuleDict(
            {name: _TimedTokens(width, dim) for name, width in widths.items() if width}
        )
        self.layers = nn.ModuleList(
            TransformerLayer(dim, heads, sources=len(self.embeddings)) for _ in range(layers)
        )
        self.norm = nn.LayerNorm(dim)

    def forward(self, clips: ClipFeatures, masks: Tensor) -> Prototypes:
        """masks: [V, R, T, h, w] at stride 4, from 0 to 1. The prototypes start with [V, R]."""
        appearance = mask_pool(clips.levels[0], masks)
        motion = self._pool_motion(clips.motion, masks)
        pooled = {"motion": motion, "appearance": appearance}
        sources = [embed(pooled[name], clips.times) for name, embed in self.embeddings.items()]
        tokens = self.queries.expand(*masks.shape[:2], -1, -1)
        for layer in self.layers:
            tokens = layer(tokens, sources)
        tokens = self.norm(tokens)
        return Prototypes(
            dma=tokens[:, :, 1:],
            cls=tokens[:, :, 0],
            appearance=appearance.mean(2),
            motion=motion.mean(2),
            course=resample(motion, clips.times, masks.sum((-2, -1))),
            path=mask_path(masks, clips.times),
            signature=self._sign(clips, masks),
        )

    def _sign(self, clips: ClipFeatures, masks: Tensor) -> Tensor:
        if self.signatures is None or clips.backbone is None:
            return masks.new_zeros(*masks.shape[:2], 0)
        pooled = mask_pool(clips.backbone, _shrink(masks, 4))
        return self.signatures(pooled, clips.times, masks.sum((-2, -1)))

    def _pool_motion(self, maps: Tensor | None, masks: Tensor) -> Tensor:
        if maps is None:
            return masks.new_zeros(*masks.shape[:3], self.motion_dim)
        if not self.masked_motion:
            return maps.mean((2, 3))[:, None].expand(-1, masks.shape[1], -1, -1)
        return mask_pool(maps, _shrink(masks, 2))


def _shrink(masks: Tensor, factor: int) -> Tensor:
    return F.avg_pool2d(masks.flatten(0, 1), factor).unflatten(0, masks.shape[:2])


class _TimedTokens(nn.Module):
    """Attention is blind to order, so each frame's prototype is told when it was."""

    def __init__(self, inputs: int, dim: int) -> None:
        super().__init__()
        self.content = nn.Linear(inputs, dim)
        self.time = nn.Linear(SINE_WIDTH, 2 * dim)
        self.norm = nn.LayerNorm(dim)

    def forward(self, pooled: Tensor, times: Tensor) -> Tensor:
        # With a shift alone, an even average over the frames would forget their order.
        scale, shift = self.time(sine_code(times[:, None, :, None])).chunk(2, -1)
        return self.norm(self.content(pooled)) * (1 + scale) + shift
