"""Small layers. C: channels, H: heads, Q: queries, K: keys; `...` is any batch shape."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def mlp(*widths: int, start_at_zero: bool = False) -> nn.Sequential:
    """Linear layers with ReLUs between them. One that starts at zero suits a residual branch."""
    linears = [nn.Linear(inputs, outputs) for inputs, outputs in pairwise(widths)]
    for linear in linears:  # PyTorch's default would shrink the signal at every layer
        nn.init.kaiming_uniform_(linear.weight, nonlinearity="relu")
        nn.init.zeros_(linear.bias)
    linears[-1].weight.data *= 0 if start_at_zero else math.sqrt(0.5)  # no ReLU follows it
    return nn.Sequential(*[part for linear in linears for part in (nn.ReLU(), linear)][1:])


def start_small(linear: nn.Linear) -> nn.Linear:
    """Shrink a new layer, so that its noise does not drown what it is added to."""
    for parameter in linear.parameters():
        parameter.data *= 0.1
    return linear


def group_norm(maps: Tensor, norm: Any) -> Tensor:
    """`norm(maps)`, channels last. On that layout, the CPU is very slow with narrow groups."""
    if maps.is_cpu and norm.num_channels < 8 * norm.num_groups:
        maps = maps.contiguous()
    return norm(maps).contiguous(memory_format=torch.channels_last)


SINE_WIDTH = 16


def sine_code(values: Tensor) -> Tensor:
    """[..., n] -> [..., n * SINE_WIDTH], with wavelengths from 4 down to 1/4."""
    frequencies = math.pi * torch.logspace(-1, 3, SINE_WIDTH // 2, base=2, device=values.device)
    angles = values.float()[..., None] * frequencies
    return torch.cat([angles.sin(), angles.cos()], -1).flatten(-2)


def pixel_centres(height: int, width: int, device: torch.device) -> Tensor:
    """[height, width, 2]: (x, y) of every pixel, from 0 to 1 across the image."""
    x, y = ((torch.arange(size, device=device) + 0.5) / size for size in (width, height))
    return torch.stack(torch.meshgrid(x, y, indexing="xy"), -1)


def sample_points(maps: Tensor, points: Tensor, mode: str = "bilinear") -> Tensor:
    """Read maps [B, C, h, w] at points [B, P, 2], given like `pixel_centres`: [B, C, P]."""
    grid = 2 * points[:, None] - 1
    return F.grid_sample(maps.float(), grid, mode, "border", align_corners=False)[:, :, 0]


def masked_mean(tokens: Tensor, mask: Tensor) -> Tensor:
    """The mean of tokens [..., K, C] where mask [..., K] is set."""
    return (tokens * mask[..., None]).sum(-2) / mask.sum(-1, keepdim=True)


@dataclass(frozen=True)
class Memory:
    """Projected keys and values, [..., H, K, C / H], which many queries can share."""

    keys: Tensor
    values: Tensor


class Attention(nn.Module):
    """Multi-head attention. A mask broadcasts to [..., Q, K] and is set where to look."""

    def __init__(self, dim: int, heads: int, memory_dim: int | None = None) -> None:
        super().__init__()
        self.heads = heads
        self.q_proj = nn.Linear(dim, dim)
        self.k_proj = nn.Linear(memory_dim or dim, dim, bias=False)  # softmax cancels a bias
        self.v_proj = nn.Linear(memory_dim or dim, dim)
        self.out_proj = nn.Linear(dim, dim)
        for projection in self.children():
            nn.init.xavier_uniform_(projection.get_parameter("weight"))

    def split_heads(self, tokens: Tensor) -> Tensor:
        return tokens.unflatten(-1, (self.heads, -1)).transpose(-2, -3)

    def join_heads(self, tokens: Tensor) -> Tensor:
        return self.out_proj(tokens.transpose(-2, -3).flatten(-2))

    def remember(self, tokens: Tensor, position: Tensor | None = None) -> Memory:
        keys = self.k_proj(tokens if position is None else tokens + position)
        return Memory(self.split_heads(keys), self.split_heads(self.v_proj(tokens)))

    def weights(self, queries: Tensor, memory: Memory) -> Tensor:
        """[..., H, Q, K], for callers that need to know where the queries looked."""
        queries = self.split_heads(self.q_proj(queries))
        return (queries @ memory.keys.mT / math.sqrt(queries.shape[-1])).softmax(-1)

    def forward(
        self, queries: Tensor, memory: Memory | Tensor, mask: Tensor | None = None
    ) -> Tensor:
        if isinstance(memory, Tensor):
            memory = self.remember(memory)
        batch = memory.keys.shape[:-3]

        def flat(tensor: Tensor) -> Tensor:  # the fused kernels take exactly four dimensions
            return tensor.expand(*batch, *tensor.shape[-3:]).reshape(-1, *tensor.shape[-3:])

        attended = F.scaled_dot_product_attention(
            flat(self.split_heads(self.q_proj(queries))),
            flat(memory.keys),
            flat(memory.values),
            None if mask is None else flat(mask.unsqueeze(-3)),
        )
        return self.join_heads(attended.unflatten(0, batch))
