"""Intra-frame Interaction Aggregation: what each object is to the others in its frame."""

import math

import torch
from torch import Tensor, nn

from vos_d2.modeling.layers import SINE_WIDTH, Attention, masked_mean, mlp, sine_code, start_small

from .agreement import Agreement
from .geometry import Layout, relative_positions
from .text import TextFeatures


class IntraFrameAggregation(nn.Module):
    def __init__(
        self,
        *,
        dim: int,
        heads: int,
        signed_geometry: bool,
        word_fusion: bool,
        positions: bool = True,
    ) -> None:
        super().__init__()
        self.heads = heads
        self.positions = positions
        self.signed_geometry = signed_geometry and positions
        self.word_fusion = word_fusion
        if positions:
            self.geometry = mlp(3 * SINE_WIDTH, dim, dim)
            self.geometry_bias = start_small(nn.Linear(dim, heads, bias=False))
        self.subject = start_small(nn.Linear(dim, dim))
        self.neighbour = nn.Linear(dim, dim, bias=False)
        self.attention = Attention(dim, heads)
        self.mlp = mlp(dim, dim, dim)
        if self.signed_geometry:
            self.geometry_norm = nn.LayerNorm(dim)
            self.gate = nn.Sequential(nn.LayerNorm(dim), nn.Linear(dim, dim))
        if word_fusion:
            self.looks = mlp(dim, dim, dim)
            self.agreement = Agreement(dim)

    def forward(
        self, tokens: Tensor, layout: Layout, queries: Tensor, text: TextFeatures
    ) -> Tensor:
        """O [S, T, N, C] and Q_Intra [S, I, C] give O', [S, T, N, C]."""
        neighbours = tokens
        if self.word_fusion:  # a landmark is named like a subject, so one comparison serves both
            looks = self.looks(tokens)
            neighbours = self.agreement(looks, masked_mean(text.words, text.relational))
            tokens = tokens + self.agreement(looks, text.appearance)

        geometry = None
        if self.positions:
            offsets = relative_positions(layout, self.signed_geometry)  # eq. 9
            geometry = self.geometry(sine_code(offsets / 4)).relu()  # eq. 10
        relations = self.relate(tokens, neighbours, geometry)  # eq. 11
        if self.signed_geometry:  # the right neighbour, and on the side that the query asks for
            side = 1 + self.gate(queries.mean(1))[:, None, None, None]
            relations = relations * self.geometry_norm(geometry * side)
        return tokens + self.mlp(self.select(queries, relations))  # eq. 12

    def relate(self, tokens: Tensor, neighbours: Tensor, geometry: Tensor | None) -> Tensor:
        """R: [S, T, N, N, C], from object i to object j."""
        queries = self.attention.split_heads(self.subject(tokens))
        keys = self.attention.split_heads(self.neighbour(neighbours))
        logits = (queries @ keys.mT / math.sqrt(keys.shape[-1])).movedim(2, -1)
        bias = 0 if geometry is None else self.geometry_bias(geometry)
        weights = _softmax_over_others(logits + bias)
        # Scaled so that even attention leaves a neighbour's token at its usual size.
        weights = weights * (tokens.shape[2] - 1)
        values = neighbours.unflatten(-1, (self.heads, -1))[:, :, None]
        return (weights[..., None] * values).flatten(-2)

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
