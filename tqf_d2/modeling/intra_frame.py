"""Intra-frame Interaction Aggregation: what each object is to the others in its frame."""

import math

import torch
from torch import Tensor, nn

from vos_d2.modeling.layers import SINE_WIDTH, Attention, mlp, sine_code

from .geometry import Layout, relative_positions
from .text import TextFeatures


class IntraFrameAggregation(nn.Module):
    def __init__(self, *, dim: int, heads: int, signed_geometry: bool, static_fusion: bool) -> None:
        super().__init__()
        self.heads = heads
        self.signed_geometry = signed_geometry
        self.geometry = mlp(3 * SINE_WIDTH, dim, dim)
        self.geometry_bias = nn.Linear(dim, heads, bias=False)
        self.subject = nn.Linear(dim, dim)
        self.neighbour = nn.Linear(dim, dim, bias=False)
        self.attention = Attention(dim, heads)
        self.mlp = mlp(dim, dim, dim)
        if signed_geometry:
            self.geometry_norm = nn.LayerNorm(dim)
            self.gate = nn.Sequential(nn.LayerNorm(dim), nn.Linear(dim, dim))
        self.fusion = StaticFusion(dim) if static_fusion else None

    def forward(self, tokens: Tensor, layout: Layout, queries: Tensor, text: TextFeatures) -> Tensor:
        """O [S, T, N, C] and Q_Intra [S, I, C] give O', [S, T, N, C]."""
        selected = self.select(queries, self.relations(tokens, layout))
        if self.signed_geometry:  # lets the MLP compare the offset found with the one asked for
            selected = selected * self.gate(queries.mean(1))[:, None, None]
        if self.fusion is not None:
            tokens = self.fusion(tokens, text)
        return tokens + self.mlp(selected)  # eq. 12

    def relations(self, tokens: Tensor, layout: Layout) -> Tensor:
        """R: [S, T, N, N, C], from object i to object j. The diagonal is never used."""
        offsets = relative_positions(layout, self.signed_geometry)  # eq. 9
        geometry = self.geometry(sine_code(offsets / 4)).relu()  # eq. 10

        split = self.attention.split_heads
        subjects, neighbours = split(self.subject(tokens)), split(self.neighbour(tokens))
        logits = (subjects @ neighbours.mT / math.sqrt(subjects.shape[-1])).movedim(2, -1)
        weights = _softmax_over_others(logits + self.geometry_bias(geometry))
        # Scaled so that even attention leaves a neighbour's token at its usual size.
        weights = weights * (tokens.shape[2] - 1)
        values = tokens.unflatten(-1, (self.heads, -1))[:, :, None]
        relations = (weights[..., None] * values).flatten(-2)  # eq. 11
        return relations + self.geometry_norm(geometry) if self.signed_geometry else relations

    def select(self, queries: Tensor, relations: Tensor) -> Tensor:
        """[S, T, N, C]: the mean over queries of their attention on each object's relations."""
        attention = self.attention
        queries, keys, values = (
            projected.unflatten(-1, (self.heads, -1))
            for projected in (
                attention.q_proj(queries),
                attention.k_proj(relations),
                attention.v_proj(relations),
            )
        )
        # Written out, because the fused kernel would copy the queries for every object.
        logits = torch.einsum("sqhd,stijhd->stijhq", queries / math.sqrt(keys.shape[-1]), keys)
        weights = _softmax_over_others(logits.flatten(-2)).view(logits.shape).mean(-1)
        return attention.out_proj((weights[..., None] * values).sum(3).flatten(-2))


def _softmax_over_others(logits: Tensor) -> Tensor:
    """Softmax of [..., N, N, H] over j, without j = i."""
    itself = torch.eye(logits.shape[-2], dtype=torch.bool, device=logits.device)
    return logits.masked_fill(itself[..., None], -math.inf).softmax(-2)


class StaticFusion(nn.Module):
    """Write into each token how well it agrees with the static words."""

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.looks = mlp(dim, dim, dim)
        self.words = nn.Linear(dim, dim)
        self.agreement = nn.Sequential(nn.LayerNorm(dim), mlp(dim, dim, dim))

    def forward(self, tokens: Tensor, text: TextFeatures) -> Tensor:
        words = self.words(text.appearance)[:, None, None]
        return tokens + self.agreement(self.looks(tokens) * words)
