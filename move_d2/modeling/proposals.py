"""The proposal generator (section 4.2)."""

from torch import Tensor, nn

from .convolutions import ResidualBlock, double_size


class ProposalGenerator(nn.Module):
    """One coarse mask of all the objects in each frame."""

    def __init__(self, dim: int, width: int) -> None:
        super().__init__()
        self.laterals = nn.ModuleList(nn.Linear(dim, width) for _ in range(3))
        self.blocks = nn.ModuleList(ResidualBlock(width) for _ in range(3))
        self.head = nn.Linear(width, 1)

    def forward(self, levels: list[Tensor]) -> Tensor:
        """Logits [V, T, h, w], predicted at stride 8 and enlarged to stride 4."""
        fused = None
        for maps, lateral, block in zip(levels[:0:-1], self.laterals, self.blocks, strict=True):
            fused = block(lateral(maps) if fused is None else lateral(maps) + double_size(fused))
        return double_size(self.head(fused), "bilinear").squeeze(-1)
