"""What the sides work on."""

import numpy as np
import torch
from torch import Tensor

from vos_d2.modeling.precision import has_bfloat16

from .race import Unavailable

Shape = tuple[int, int, int]  # frames, height, width


def require(device: str, precision: str) -> None:
    if device == "cuda" and not torch.cuda.is_available():
        raise Unavailable("there is no GPU")
    if precision == "bfloat16" and not has_bfloat16(torch.device(device)):
        raise Unavailable("this processor has no bfloat16")


def panning_frames(shape: Shape) -> Tensor:
    """uint8 [T, 3, height, width]: a texture that drifts, so that the tracker keeps its points."""
    length, height, width = shape
    noise = torch.rand(1, 3, height // 8, width // 8)
    canvas = 255 * torch.nn.functional.interpolate(noise, (height, width + length), mode="bilinear")
    frames = torch.cat([canvas[..., t : t + width] for t in range(length)])
    return frames.byte().contiguous(memory_format=torch.channels_last)


def moving_blob(shape: Shape, seed: int = 0) -> np.ndarray:
    """bool [T, height, width]: a ragged object that covers about a tenth of the frame."""
    length, height, width = shape
    y, x = np.ogrid[:height, :width]
    masks = []
    for t in range(length):
        place = (x - width * (0.4 + 0.2 * t / length) + 1j * (y - height / 2)) / height
        angle = np.angle(place)
        edge = 0.23 + 0.06 * np.sin(5 * angle + t / 3) + 0.012 * np.sin(17 * angle + 2 * seed)
        masks.append(np.abs(place) < edge)
    return np.stack(masks)
