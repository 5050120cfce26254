"""Tell which kind of pretrained weights a name means, and read them."""

from pathlib import Path

import numpy as np
import torch

from ..errors import UserError
from ..modeling.hub import from_hub
from .backbones import backbone_weights
from .files import local_file, read_weights_file
from .mask2former import Pretrained, from_original, from_transformers
from .names import under

HUB_MODEL_TYPES = ("resnet", "swin", "mask2former")


def read_pretrained(name: str) -> Pretrained:
    """name: a file, a URL, a torchvision name, or a transformers model's hub name or folder."""
    path = local_file(name)
    if path is None or (
        path.suffix in (".safetensors", ".bin") and path.with_name("config.json").exists()
    ):
        return _from_hub(str(path.parent) if path else name)
    contents = read_weights_file(path)
    contents = contents.get("model", contents.get("state_dict", contents))
    arrays = contents.items() if isinstance(contents, dict) else ()
    weights = {k: torch.as_tensor(v) for k, v in arrays if isinstance(v, torch.Tensor | np.ndarray)}
    if under("sem_seg_head.", weights):
        source = from_original(name, weights)
    else:
        source = Pretrained(name, backbone_weights(under("backbone.", weights) or weights))
    if not source.backbone:
        raise UserError(
            f"{name} holds no ResNet, Swin, Video Swin or Mask2Former that we can read."
        )
    return source


def _from_hub(name: str) -> Pretrained:
    from transformers import AutoConfig, AutoModel

    if Path(name).suffix in (".pth", ".pkl", ".pt"):
        raise UserError(f"The weights file {name} does not exist.")
    config = from_hub(AutoConfig, name)
    if config.model_type not in HUB_MODEL_TYPES:
        raise UserError(
            f"{name} is a {config.model_type}, not one of {', '.join(HUB_MODEL_TYPES)}."
        )
    if getattr(getattr(config, "backbone_config", config), "downsample_in_bottleneck", False):
        raise UserError(f"{name} strides in its 1 x 1 convolutions, and ours in the 3 x 3 ones.")
    weights = from_hub(AutoModel, name).state_dict()
    if config.model_type == "mask2former":
        return from_transformers(name, weights)
    return Pretrained(name, backbone_weights(weights))
