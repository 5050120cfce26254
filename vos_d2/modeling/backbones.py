"""Backbones for Detectron2's registry, and their pretrained weights."""

from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np
from detectron2.config import CfgNode
from detectron2.layers import ShapeSpec
from detectron2.modeling import BACKBONE_REGISTRY, Backbone, ResNet, build_backbone
from detectron2.modeling.backbone.resnet import BasicBlock, BasicStem
from torch import nn

from ..errors import UserError
from ..weights.mask2former import Pretrained
from ..weights.names import load_exactly
from ..weights.sources import read_pretrained
from . import dino  # noqa: F401 (registers the backbone)
from .convolution import speed_up_convolutions
from .hub import leave_out_of_checkpoints
from .swin import STAGES, VideoSwin

# In RGB order, as every source that we read was trained.
IMAGENET_INPUT: dict[str, Any] = {
    "PIXEL_MEAN": [123.675, 116.28, 103.53],
    "PIXEL_STD": [58.395, 57.12, 57.375],
}


@BACKBONE_REGISTRY.register()
def build_narrow_resnet_backbone(cfg: CfgNode, input_shape: ShapeSpec) -> ResNet:
    """One basic block a stage, at any width, to be trained from scratch on a CPU."""
    stem_width, *widths = cfg.MODEL.RESNETS.NARROW_CHANNELS
    norm = partial(nn.GroupNorm, 4)  # the frames of one clip are too alike for batch statistics
    stages = [
        [BasicBlock(inputs, outputs, stride=stride, norm=norm)]
        for inputs, outputs, stride in zip(
            [stem_width, *widths], widths, [1, 2, 2, 2], strict=False
        )
    ]
    return ResNet(BasicStem(input_shape.channels, stem_width, norm), stages, out_features=STAGES)


def is_temporal(cfg: CfgNode) -> bool:
    """Does the backbone look across frames? Then it takes one clip at a time."""
    return VideoSwin.__name__ == cfg.MODEL.BACKBONE.NAME


def build_pretrained_backbone(cfg: CfgNode) -> Backbone:
    """The configured backbone, starting from `MODEL.BACKBONE.WEIGHTS` if that is set."""
    if cfg.MODEL.BACKBONE.NAME not in BACKBONE_REGISTRY:
        raise UserError(f"No backbone '{cfg.MODEL.BACKBONE.NAME}'. See docs/configuration.md.")
    backbone = build_backbone(cfg)
    speed_up_convolutions(backbone)
    backbone.pretrained = []
    if cfg.MODEL.BACKBONE.WEIGHTS:
        load_backbone(backbone, read_pretrained(cfg.MODEL.BACKBONE.WEIGHTS), cfg)
        if not any(parameter.requires_grad for parameter in backbone.parameters()):
            leave_out_of_checkpoints(backbone)
    return backbone


def load_backbone(backbone: Backbone, source: Pretrained, cfg: CfgNode) -> list[nn.Parameter]:
    """Also refuses settings with which it would load, but give wrong features."""
    needed = dict(IMAGENET_INPUT)
    if isinstance(backbone, ResNet):
        needed |= {"RESNETS.STRIDE_IN_1X1": False, "RESNETS.RES5_DILATION": 1}
    for key, value in needed.items():
        if not np.allclose(attrgetter(key)(cfg.MODEL), value, atol=0.01):
            raise UserError(f"{source.name} would give wrong features. Set MODEL.{key} {value}.")
    fresh = getattr(backbone, "fresh", ())
    backbone.pretrained = load_exactly(backbone, source.backbone, source.name, fresh)
    return backbone.pretrained
