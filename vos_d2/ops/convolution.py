"""Convolution that takes a cheaper algorithm where there is one."""

import torch
from torch import Tensor, nn

LEAST_CHANNELS = 64  # below this, the transforms cost more than they save
PIXELS_PER_CHANNEL = 3  # with fewer, so does transforming the weights


def convolve(layer: nn.Conv2d, maps: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """With the layer's geometry. On the CPU in float32, inference takes Winograd's algorithm."""
    geometry = layer.kernel_size, layer.stride, layer.padding, layer.dilation, layer.groups
    channels = layer.in_channels, layer.out_channels
    if (
        geometry != ((3, 3), (1, 1), (1, 1), (1, 1), 1)
        or any(count < LEAST_CHANNELS or count % 16 for count in channels)
        or maps.numel() < PIXELS_PER_CHANNEL * layer.in_channels**2
        or (maps.device.type, maps.dtype) != ("cpu", torch.float32)
        or (torch.is_grad_enabled() and (maps.requires_grad or weight.requires_grad))
        or torch.is_autocast_enabled("cpu")
        or torch.compiler.is_compiling()
    ):
        return layer._conv_forward(maps, weight, bias)
    from .winograd import winograd  # a GPU needs no Numba

    return winograd(maps, weight, bias)
