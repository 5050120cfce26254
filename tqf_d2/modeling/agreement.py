from torch import Tensor, nn

from vos_d2.modeling.layers import mlp


class Agreement(nn.Module):
    """How well features agree with words, channel by channel.

    Attention alone takes very long to find such a product: until it does, neither side has a
    reason to learn.
    """

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.words = nn.Sequential(nn.LayerNorm(dim), nn.Linear(dim, dim))
        self.verdict = nn.Sequential(nn.LayerNorm(dim), mlp(dim, dim, dim))

    def forward(self, features: Tensor, words: Tensor) -> Tensor:
        """features: [S, a, b, C]. words: [S, C]."""
        return self.verdict(features * self.words(words)[:, None, None])
