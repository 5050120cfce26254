"""The layer of Figure 4, and prototype attention (section 4.4)."""

from collections.abc import Sequence

from torch import Tensor, nn

from vos_d2.modeling.layers import Attention, mlp

FEEDFORWARD_FACTOR = 2


class CrossAttention(nn.Module):
    """With its norm and its residual."""

    def __init__(self, dim: int, heads: int, source_dim: int | None = None) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(dim)
        self.attention = Attention(dim, heads, source_dim)

    def forward(self, tokens: Tensor, source: Tensor | None = None) -> Tensor:
        """Without a source, the tokens attend to each other."""
        normed = self.norm(tokens)
        return tokens + self.attention(normed, normed if source is None else source)


class TransformerLayer(nn.Module):
    """Attends to each source in turn, then to itself, then applies a feed-forward network."""

    def __init__(self, dim: int, heads: int, sources: int) -> None:
        super().__init__()
        self.cross_attentions = nn.ModuleList(CrossAttention(dim, heads) for _ in range(sources))
        self.self_attention = CrossAttention(dim, heads)
        self.feedforward = nn.Sequential(
            nn.LayerNorm(dim), mlp(dim, FEEDFORWARD_FACTOR * dim, dim, start_at_zero=True)
        )

    def forward(self, tokens: Tensor, sources: Sequence[Tensor]) -> Tensor:
        for attend, source in zip(self.cross_attentions, sources, strict=True):
            tokens = attend(tokens, source)
        tokens = self.self_attention(tokens)
        return tokens + self.feedforward(tokens)


class PrototypeAttention(nn.Module):
    def __init__(self, dim: int, heads: int, layers: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(TransformerLayer(dim, heads, sources=1) for _ in range(layers))
        self.norm = nn.LayerNorm(dim)

    def forward(self, query: Tensor, support: Tensor) -> Tensor:
        """P^qs_dma [V, N, P, C], from the query's [V, 1, P, C] and the ways' [V, N, P, C]."""
        tokens = query.expand_as(support)
        for layer in self.layers:
            tokens = layer(tokens, [support])
        return self.norm(tokens)
