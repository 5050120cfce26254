"""Convolutions on maps [..., T, h, w, C]."""

from collections.abc import Callable
from functools import partial

from torch import Tensor, nn
from torch.nn import functional as F

from vos_d2.ops.convolution import convolve


def per_frame(function: Callable[[Tensor], Tensor], maps: Tensor) -> Tensor:
    """Apply a function of images [B, C, h, w]. Nothing is copied: they are channels-last."""
    images = function(maps.flatten(0, -4).permute(0, 3, 1, 2))
    return images.permute(0, 2, 3, 1).unflatten(0, maps.shape[:-3])


def double_size(maps: Tensor, mode: str = "nearest") -> Tensor:
    return per_frame(partial(F.interpolate, scale_factor=2, mode=mode), maps)


def halve_size(maps: Tensor) -> Tensor:
    return per_frame(partial(F.avg_pool2d, kernel_size=2), maps)


class FrameConvolution(nn.Conv2d):
    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        super().__init__(inputs, outputs, 3, stride, padding=1)
        nn.init.kaiming_uniform_(self.weight, nonlinearity="relu")

    def forward(self, maps: Tensor) -> Tensor:
        return per_frame(partial(convolve, self, weight=self.weight, bias=self.bias), maps)


class TimeConvolution(nn.Conv2d):
    def __init__(self, dim: int, frames: int) -> None:
        super().__init__(dim, dim, (frames, 1), padding="same")

    def forward(self, maps: Tensor) -> Tensor:
        return per_frame(super().forward, maps.flatten(-3, -2)).reshape(maps.shape)


class ResidualBlock(nn.Module):
    """A 3 x 3 convolution in space, then one over `frames` frames.

    Factorised like this, a 3 x 3 x 3 convolution needs 12 of its 27 multiplications.
    """

    def __init__(self, dim: int, frames: int = 1) -> None:
        super().__init__()
        self.space = FrameConvolution(dim, dim)
        self.time = TimeConvolution(dim, frames)

    def forward(self, maps: Tensor) -> Tensor:
        return maps + self.time(self.space(maps).relu())
