"""A frozen DINOv2 (Oquab et al. 2024) as a feature pyramid."""

import torch
from detectron2.config import CfgNode
from detectron2.layers import ShapeSpec
from detectron2.modeling import BACKBONE_REGISTRY, Backbone
from torch import Tensor, nn
from torch.nn import functional as F

from .frozen import FrozenFeatures
from .hub import from_hub, leave_out_of_checkpoints
from .swin import STAGES

STRIDE = 16  # of its patches, once the frame has been scaled to suit


@BACKBONE_REGISTRY.register()
class Dino(Backbone):
    """Its patches are strides 16 and 32. A few trained convolutions add the detail of 8 and 4."""

    def __init__(self, cfg: CfgNode, input_shape: ShapeSpec) -> None:
        from transformers import Dinov2Model

        super().__init__()
        options = cfg.MODEL.DINO
        self.frozen = from_hub(Dinov2Model, options.WEIGHTS).requires_grad_(False)
        leave_out_of_checkpoints(self.frozen)
        self.stored = FrozenFeatures.from_config(cfg, self.frozen)
        width, wide = options.DETAIL_CHANNELS, self.frozen.config.hidden_size
        self.fine = nn.Sequential(_block(3, width // 2, 2), _block(width // 2, width, 2))
        self.middle = _block(width, 2 * width, 2)
        self.hint = nn.Conv2d(wide, 2 * width, 1)
        self.fuse = _block(2 * width, 2 * width, 1)
        self._out_features = STAGES
        self._out_feature_channels = dict(zip(STAGES, [width, 2 * width, wide, wide], strict=True))
        self._out_feature_strides = dict(zip(STAGES, [4, 8, 16, 32], strict=True))

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        patches, fine = self.stored(self._patches, images), self.fine(images)
        hint = F.interpolate(self.hint(patches), scale_factor=2, mode="bilinear")
        middle = self.fuse(self.middle(fine) + hint)
        return dict(zip(STAGES, [fine, middle, patches, F.avg_pool2d(patches, 2)], strict=True))

    @torch.no_grad()
    def _patches(self, images: Tensor) -> Tensor:
        grid = [side // STRIDE for side in images.shape[2:]]
        size = [side * self.frozen.config.patch_size for side in grid]
        tokens = self.frozen.eval()(F.interpolate(images, size, mode="bilinear")).last_hidden_state
        return tokens[:, 1:].contiguous().unflatten(1, grid).permute(0, 3, 1, 2)


def _block(inputs: int, outputs: int, stride: int) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
    return nn.Sequential(convolution, nn.GroupNorm(2, outputs), nn.ReLU())
