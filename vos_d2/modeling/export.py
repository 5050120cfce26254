"""A model's prompt-independent encoder as a `torch.export` program."""

from typing import Any

import torch
from torch import Tensor, nn


class _Features(nn.Module):
    def __init__(self, encoder: Any) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, frames: Tensor) -> dict[str, Tensor]:
        return self.encoder.named_features(frames)


def export_encoder(encoder: Any, shape: tuple[int, int, int]) -> torch.export.ExportedProgram:
    """For uint8 RGB frames of this (length, height, width), as [T, 3, height, width]."""
    device = encoder.normalizer.mean.device
    frames = torch.zeros(shape[0], 3, *shape[1:], dtype=torch.uint8, device=device)
    with torch.no_grad():
        return torch.export.export(_Features(encoder), (frames,))
