"""The visual encoder (section 3.1). No sentence reaches it, so it runs once per video."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vos_d2.modeling.frames import MASK_STRIDE, Normalizer, frames_at_once, join_parts, mixes_frames
from vos_d2.modeling.layers import SINE_WIDTH, pixel_centres, sine_code


@dataclass(frozen=True)
class VideoFeatures:
    backbone: list[Tensor]  # F_v: [T, C_i, h, w] at strides 32, 16, 8, 4
    levels: list[Tensor]  # the pixel decoder's [T, C, h, w] at strides 32, 16, 8
    pixels: Tensor  # M: [T, C, h, w] at stride 4
    colours: Tensor  # [T, 3, h, w]: the normalised frames at stride 4


class VideoEncoder(nn.Module):
    def __init__(
        self,
        *,
        backbone: nn.Module,
        pixel_decoder: nn.Module,
        dim: int,
        normalizer: Normalizer,
        pixel_positions: bool,
    ) -> None:
        super().__init__()
        self.backbone = backbone
        self.mixes_frames = mixes_frames(backbone)
        self.pixel_decoder = pixel_decoder
        self.normalizer = normalizer
        # Look-alikes differ only in place. Zero, so as not to disturb a pretrained decoder.
        self.position = None
        if pixel_positions:
            self.position = nn.Parameter(torch.zeros(2 * SINE_WIDTH, dim))

    def forward(self, frames: Tensor) -> VideoFeatures:
        """frames: uint8 RGB [T, 3, height, width]."""
        images = self.normalizer(frames)
        parts = [images] if self.mixes_frames else images.split(frames_at_once(frames))
        maps = join_parts(map(self._encode, parts))
        return VideoFeatures(maps[:4], maps[4:7], maps[7], F.avg_pool2d(images, MASK_STRIDE))

    def _encode(self, images: Tensor) -> list[Tensor]:
        features = list(self.backbone(images).values())
        levels, pixels = self.pixel_decoder(features)
        return [*features[::-1], *map(self._locate, [*levels, pixels])]

    def named_features(self, frames: Tensor) -> dict[str, Tensor]:
        """For export."""
        video = self(frames)
        backbone = {f"backbone{32 >> n}": maps for n, maps in enumerate(video.backbone)}
        levels = {f"level{32 >> n}": maps for n, maps in enumerate(video.levels)}
        return backbone | levels | {"pixels": video.pixels}

    def _locate(self, maps: Tensor) -> Tensor:
        if self.position is None:
            return maps
        code = sine_code(pixel_centres(maps.shape[2], maps.shape[3], maps.device))
        return maps + (code @ self.position).permute(2, 0, 1)
