"""What the mapper hands to the model."""

from collections.abc import Hashable
from dataclasses import dataclass

import torch
from torch import Tensor

NO_CLASS = -1


@dataclass(frozen=True)
class Example:
    """A support clip."""

    frames: Tensor  # uint8 RGB [T, 3, height, width]
    masks: Tensor  # [T, height, width], from 0 to 1
    times: Tensor  # [T], from 0 to 1
    key: Hashable | None = None  # examples with equal keys are the same, and are encoded once


@dataclass(frozen=True)
class TrainingEpisode:
    """Clips of one size and length. The first Q of them are queries."""

    frames: Tensor  # uint8 RGB [V, T, 3, height, width]
    times: Tensor  # [V, T]
    foreground: Tensor  # bool [V, T, height, width]: every object, whatever it does
    regions: Tensor  # bool [V, R, T, height, width]
    actions: Tensor  # [V, R]: each region's class, or NO_CLASS where a clip has fewer regions
    categories: Tensor  # [V, R]: likewise, what kind of object it is
    supports: Tensor  # [Q, N, K]: indices into the V * R regions

    def to(self, device: torch.device) -> "TrainingEpisode":
        return TrainingEpisode(**{name: value.to(device) for name, value in vars(self).items()})

    def targets(self) -> Tensor:
        """bool [Q, N, T, height, width]: what moves like each way."""
        queries = torch.arange(len(self.supports), device=self.supports.device)[:, None]
        wanted = self.actions.flatten()[self.supports[..., 0]]
        present, region = (self.actions[queries] == wanted[..., None]).max(-1)
        return self.regions[queries, region] & present[..., None, None, None]
