"""Detectron2's convolution with a norm, made faster. Its parameters stay as they are."""

from detectron2.layers import Conv2d, FrozenBatchNorm2d
from torch import Tensor, nn

from ..ops.convolution import convolve
from .layers import group_norm


class FastConv2d(Conv2d):
    def forward(self, maps: Tensor) -> Tensor:
        norm = self.norm
        if isinstance(norm, FrozenBatchNorm2d) and self.bias is None:
            # Scaling the weights saves two passes over the output, which is far larger.
            scale = norm.weight * (norm.running_var + norm.eps).rsqrt()
            shift = norm.bias - norm.running_mean * scale
            return convolve(self, maps, self.weight * scale.view(-1, 1, 1, 1), shift)
        maps = convolve(self, maps, self.weight, self.bias)
        if isinstance(norm, nn.GroupNorm):
            return group_norm(maps, norm)
        return maps if norm is None else norm(maps)


def speed_up_convolutions[M: nn.Module](module: M) -> M:
    for layer in module.modules():
        if type(layer) is Conv2d and layer.activation is None:
            layer.__class__ = FastConv2d
    return module
