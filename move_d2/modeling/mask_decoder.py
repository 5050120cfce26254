"""The mask decoder (section 4.4)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .convolutions import ResidualBlock, double_size, halve_size
from .courses import COURSE_STEPS
from .encoder import ClipFeatures
from .transformer import CrossAttention

FINEST_WIDTH_DIVISOR = 2  # stride 4 has the most cells, and only sharpens outlines


class MotionAgreement(nn.Module):
    """How the motion at each place compares with the support's: at that moment, and overall."""

    def __init__(self, motion_dim: int, width: int) -> None:
        super().__init__()
        self.mix = nn.Linear(2 * motion_dim, width)

    def forward(self, motion: Tensor, times: Tensor, course: Tensor) -> Tensor:
        """motion [V, T, h, w, M], times [V, T] and course [V, N, S, M] -> [V, N, T, h, w, width]"""
        steps = (times * (COURSE_STEPS - 1)).round().long()
        now = course.take_along_dim(steps[:, None, :, None], 2)
        overall = course.mean(2, keepdim=True)
        now, overall, motion = (F.layer_norm(x, x.shape[-1:]) for x in (now, overall, motion))
        # Modulating the weights gives the same as modulating the map, which is far larger.
        for_now, for_overall = self.mix.weight.T.chunk(2)
        weights = now[..., None] * for_now + overall[..., None] * for_overall
        return torch.einsum("vthwm,vntmc->vnthwc", motion, weights) + self.mix.bias


class _Stage(nn.Module):
    def __init__(self, dim: int, width: int, heads: int, frames: int) -> None:
        super().__init__()
        self.lateral = nn.Linear(dim, width)
        self.attention = CrossAttention(width, heads, dim)
        self.blocks = nn.Sequential(ResidualBlock(width, frames), ResidualBlock(width, frames))

    def forward(self, level: Tensor, hint: Tensor | float, prototypes: Tensor) -> Tensor:
        maps = self.lateral(level)[:, None] + hint
        attended = self.attention(maps.flatten(2, 4), prototypes)
        return self.blocks(attended.unflatten(2, maps.shape[2:5]))


class MaskDecoder(nn.Module):
    """Strides 16 and 8 attend to the prototypes, and are fused downwards into stride 4."""

    def __init__(self, *, dim: int, width: int, heads: int, agreement: nn.Module | None) -> None:
        super().__init__()
        self.agreement = agreement
        # Looking across frames lets a mismatch at one moment rule an object out at the others.
        frames = 3 if agreement else 1
        self.coarse = _Stage(dim, width, heads, frames)
        self.fine = _Stage(dim, width, heads, frames)
        narrow = width // FINEST_WIDTH_DIVISOR
        self.narrow = nn.Linear(width, narrow)
        self.lateral = nn.Linear(dim, narrow)
        self.head = nn.Linear(narrow, 1)

    def forward(self, query: ClipFeatures, prototypes: Tensor, course: Tensor) -> Tensor:
        """Logits [V, N, T, h, w] at stride 4, for prototypes [V, N, P, C] and the ways' courses."""
        hint = self.agreement(query.motion, query.times, course) if self.agreement else 0.0
        coarse_hint = halve_size(hint) if isinstance(hint, Tensor) else hint
        maps = self.coarse(query.levels[2], coarse_hint, prototypes)
        maps = self.fine(query.levels[1], hint + double_size(maps), prototypes)
        maps = double_size(self.narrow(maps), "bilinear") + self.lateral(query.levels[0])[:, None]
        return self.head(maps.relu()).squeeze(-1)
