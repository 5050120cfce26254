"""Backbones for Detectron2's registry, and their pretrained weights."""

import re
from functools import partial
from pathlib import Path

from detectron2.config import CfgNode
from detectron2.layers import ShapeSpec
from detectron2.modeling import BACKBONE_REGISTRY, Backbone, ResNet, build_backbone
from detectron2.modeling.backbone.resnet import BasicBlock, BasicStem
from torch import nn
from transformers import ResNetModel

from ..errors import UserError
from .hub import from_hub, leave_out_of_checkpoints

STAGES = ["res2", "res3", "res4", "res5"]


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


def build_pretrained_backbone(cfg: CfgNode) -> Backbone:
    """The configured backbone, starting from `MODEL.BACKBONE.WEIGHTS` if that is set."""
    backbone = build_backbone(cfg)
    if cfg.MODEL.BACKBONE.WEIGHTS:
        if cfg.MODEL.RESNETS.STRIDE_IN_1X1:
            raise UserError(
                f"{cfg.MODEL.BACKBONE.WEIGHTS} would load but give wrong features. "
                "Set MODEL.RESNETS.STRIDE_IN_1X1 False."
            )
        load_hub_resnet(backbone, cfg.MODEL.BACKBONE.WEIGHTS)
        if not any(parameter.requires_grad for parameter in backbone.parameters()):
            leave_out_of_checkpoints(backbone)
    return backbone


def load_hub_resnet(backbone: nn.Module, name: str | Path) -> None:
    weights = {
        _detectron2_name(key): tensor
        for key, tensor in from_hub(ResNetModel, name).state_dict().items()
        if not key.endswith("num_batches_tracked")
    }
    try:
        backbone.load_state_dict(weights)
    except RuntimeError as error:
        raise UserError(
            f"MODEL.BACKBONE.WEIGHTS {name} does not fit the configured backbone. "
            "Match MODEL.RESNETS to it, or set it to '' to start from scratch."
        ) from error


def _detectron2_name(key: str) -> str:
    key = key.replace("embedder.embedder", "stem.conv1")
    key = re.sub(r"encoder\.stages\.(\d)\.layers", lambda match: STAGES[int(match[1])], key)
    key = re.sub(r"layer\.(\d)", lambda match: f"conv{int(match[1]) + 1}", key)
    return key.replace(".convolution", "").replace("normalization", "norm")
