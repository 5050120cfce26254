"""The visual encoder (section 3.1). No sentence reaches it, so it runs once per video."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vos_d2.modeling.layers import SINE_WIDTH, pixel_centres, sine_code

MASK_STRIDE = 4
COARSEST_STRIDE = 32


@dataclass(frozen=True)
class VideoFeatures:
    backbone: list[Tensor]  # F_v: [T, C_i, h, w] at strides 32, 16, 8, 4
    levels: list[Tensor]  # the pixel decoder's [T, C, h, w] at strides 32, 16, 8
    pixels: Tensor  # M: [T, C, h, w] at stride 4
    colours: Tensor  # [T, 3, h, w]: the normalised frames at stride 4


def pad_frames(frames: Tensor) -> Tensor:
    """Extend [..., height, width] to the right and downwards, to a whole number of cells."""
    height, width = frames.shape[-2:]
    return F.pad(frames, (0, -width % COARSEST_STRIDE, 0, -height % COARSEST_STRIDE))


class VideoEncoder(nn.Module):
    pixel_mean: Tensor
    pixel_std: Tensor

    def __init__(
        self,
        *,
        backbone: nn.Module,
        pixel_decoder: nn.Module,
        dim: int,
        pixel_mean: list[float],
        pixel_std: list[float],
        pixel_positions: bool,
    ) -> None:
        super().__init__()
        self.backbone = backbone
        self.pixel_decoder = pixel_decoder
        self.register_buffer("pixel_mean", torch.tensor(pixel_mean).view(3, 1, 1), False)
        self.register_buffer("pixel_std", torch.tensor(pixel_std).view(3, 1, 1), False)
        # Look-alikes differ only in place. Zero, so as not to disturb a pretrained decoder.
        self.position = None
        if pixel_positions:
            self.position = nn.Parameter(torch.zeros(2 * SINE_WIDTH, dim))

    def forward(self, frames: Tensor) -> VideoFeatures:
        """frames: uint8 RGB [T, 3, height, width]."""
        images = pad_frames((frames - self.pixel_mean) / self.pixel_std)
        features = list(
            self.backbone(images.contiguous(memory_format=torch.channels_last)).values()
        )
        # Its narrow GroupNorms are up to 50 times slower on channels-last input on the CPU.
        decoded = self.pixel_decoder([maps.contiguous() for maps in features])
        *levels, pixels = map(self._locate, [*decoded.multi_scale_features, decoded.mask_features])
        return VideoFeatures(features[::-1], levels, pixels, F.avg_pool2d(images, MASK_STRIDE))

    def _locate(self, maps: Tensor) -> Tensor:
        if self.position is None:
            return maps
        code = sine_code(pixel_centres(maps.shape[2], maps.shape[3], maps.device))
        return maps + (code @ self.position).permute(2, 0, 1).contiguous()
