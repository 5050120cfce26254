"""The encoder (eq. 1) and the motion map (eq. 3). Neither needs a mask or another clip."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vos_d2.modeling.frames import Normalizer, frames_at_once, join_parts

from .convolutions import FrameConvolution, ResidualBlock, halve_size


@dataclass(frozen=True)
class ClipFeatures:
    levels: list[Tensor]  # F_l1 to F_l4: [V, T, h, w, C] at strides 4, 8, 16, 32
    motion: Tensor | None  # [V, T, h, w, M] at stride 8
    times: Tensor  # [V, T], from 0 to 1
    backbone: Tensor | None = None  # [V, T, h, w, B] at stride 16, for the signatures

    def first(self, count: int) -> "ClipFeatures":
        others = self.motion, self.times, self.backbone
        kept: list[Any] = [None if part is None else part[:count] for part in others]
        return ClipFeatures([maps[:count] for maps in self.levels], *kept)


def differences(maps: Tensor) -> Tensor:
    """D of eq. 3: the next frame minus this one, and zero for the last. [V, T, h, w, C]."""
    return F.pad(maps.diff(dim=1), (0, 0) * 3 + (0, 1))


class Differencing(nn.Module):
    """Conv3D(D) of eq. 3."""

    def __init__(self, dim: int, motion_dim: int, blocks: int) -> None:
        super().__init__()
        self.reduce = FrameConvolution(dim, motion_dim, stride=2)
        self.blocks = nn.Sequential(*[ResidualBlock(motion_dim, frames=3) for _ in range(blocks)])

    def forward(self, finest: Tensor) -> Tensor:
        return self.blocks(self.reduce(differences(finest)))


class PlainFeatures(nn.Linear):
    """Row I of Table 5: each frame's own features stand in for motion."""

    def forward(self, finest: Tensor) -> Tensor:
        return super().forward(halve_size(finest))


class ClipEncoder(nn.Module):
    def __init__(
        self,
        *,
        normalizer: Normalizer,
        pyramid: nn.Module,
        motion_extractor: nn.Module | None,
        temporal: bool,
    ) -> None:
        super().__init__()
        self.normalizer = normalizer
        self.pyramid = pyramid  # the backbone and its FPN; a fifth map is the backbone's own
        self.motion_extractor = motion_extractor
        self.temporal = temporal  # the backbone looks across frames, so clips must not mix

    def forward(self, frames: Tensor, times: Tensor) -> ClipFeatures:
        """frames: uint8 RGB [V, T, 3, height, width]."""
        flat = frames.flatten(0, 1)
        together = len(flat) if self.training else frames_at_once(flat)
        batches = frames if self.temporal else flat.split(together)
        joined = join_parts(self.pyramid(self.normalizer(batch)).values() for batch in batches)
        levels = [maps.permute(0, 2, 3, 1).unflatten(0, times.shape) for maps in joined]
        motion = self.motion_extractor(levels[0]) if self.motion_extractor else None
        return ClipFeatures(levels[:4], motion, times, *levels[4:])

    def named_features(self, frames: Tensor) -> dict[str, Tensor]:
        """For export: those of one clip, channels first."""
        clip = self(frames[None], torch.linspace(0, 1, len(frames), device=frames.device)[None])
        maps = {f"level{4 << n}": level for n, level in enumerate(clip.levels)}
        maps |= {} if clip.motion is None else {"motion": clip.motion}
        return {name: each[0].permute(0, 3, 1, 2) for name, each in maps.items()}
