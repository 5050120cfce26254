"""From frames to a backbone's input, and from coarse logits back to the frames' size."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

MASK_STRIDE = 4
COARSEST_STRIDE = 32


def pad_frames(frames: Tensor) -> Tensor:
    """Extend [..., height, width] to the right and downwards, to a whole number of cells."""
    height, width = frames.shape[-2:]
    return F.pad(frames, (0, -width % COARSEST_STRIDE, 0, -height % COARSEST_STRIDE))


class Normalizer(nn.Module):
    mean: Tensor
    std: Tensor

    def __init__(self, mean: Sequence[float], std: Sequence[float]) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor(mean).view(3, 1, 1), False)
        self.register_buffer("std", torch.tensor(std).view(3, 1, 1), False)

    def forward(self, frames: Tensor) -> Tensor:
        """uint8 RGB [T, 3, height, width] -> padded floats, channels last."""
        images = pad_frames((frames - self.mean) / self.std)
        return images.contiguous(memory_format=torch.channels_last)


def enlarge_logits(logits: Tensor, input_size: Sequence[int], size: Sequence[int]) -> Tensor:
    """[K, h, w] at MASK_STRIDE over a padded frame of `input_size` -> [K, *size], unpadded."""
    # The nudge keeps rounding from losing the last row or column.
    scales = [MASK_STRIDE * new / old + 1e-6 for old, new in zip(input_size, size, strict=True)]
    # Transposed, because run-length codes go down the columns.
    logits = F.interpolate(logits.float().mT[:, None], scale_factor=scales[::-1], mode="bilinear")
    return logits[:, 0, : size[1], : size[0]].mT
