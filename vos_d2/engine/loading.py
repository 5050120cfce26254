"""What `MODEL.WEIGHTS` means: a model to score or use, or something to start training from."""

import logging
from pathlib import Path
from typing import Any

from detectron2.config import CfgNode
from detectron2.modeling import build_model
from torch import nn

from .. import model_zoo
from ..errors import UserError
from ..modeling.backbones import is_temporal, load_backbone
from ..modeling.hub import hub_prefixes, leave_out_of_checkpoints
from ..weights.files import read_weights_file
from ..weights.sources import read_pretrained
from .checkpoint import is_checkpoint, load_checkpoint, read_checkpoint

logger = logging.getLogger(__name__)


def find_weights(name: str) -> str:
    """A checkpoint's path, or its name in the model zoo."""
    if Path(name).is_file():
        return name
    if name in model_zoo.checkpoint_names():
        return model_zoo.get_checkpoint_file(name)
    raise UserError(
        f"The checkpoint {name} does not exist. Give the path of one that train_net.py wrote, or "
        f"one of the model zoo's names: {', '.join(model_zoo.checkpoint_names())}."
    )


def is_ours(name: str) -> bool:
    if Path(name).is_file():
        return Path(name).suffix not in (".safetensors", ".bin") and is_checkpoint(
            read_weights_file(name)
        )
    return not ({"/", "."} & set(name) or Path(name).is_dir())  # a bare name is the zoo's


def load_trained(cfg: CfgNode, weights: str) -> nn.Module:
    path = find_weights(weights)
    checkpoint = read_checkpoint(path)
    if fresh := checkpoint.get("untrained"):
        raise UserError(f"{path} is only a start: {len(fresh)} of its tensors are untrained.")
    building = cfg.clone()
    building.defrost()
    if any(".backbone." in key or ".bottom_up." in key for key in checkpoint["model"]):
        building.MODEL.BACKBONE.WEIGHTS = ""  # no need to fetch what is about to be replaced
    model = build_model(building)
    load_checkpoint(model, checkpoint, cfg, path)
    return model.eval()


def start_from(model: Any, cfg: CfgNode, weights: str) -> list[str]:
    """Load one of our checkpoints or a pretrained model. Returns the parameters left untrained."""
    if is_ours(weights):
        path = find_weights(weights)
        load_checkpoint(model, checkpoint := read_checkpoint(path), cfg, path)
        return list(checkpoint.get("untrained", ()))
    source = read_pretrained(weights)
    loaded = model.load_decoders(source) if source.decoder else []
    if loaded and is_temporal(cfg):  # no Mask2Former has a Video Swin
        logger.info(
            f"Taking only the decoders of {weights}. MODEL.BACKBONE.WEIGHTS is the backbone."
        )
    else:
        loaded += load_backbone(model.backbone, source, cfg)
        leave_out_of_checkpoints(model.backbone, False)
    known = {*loaded, *model.backbone.pretrained}
    fresh = [
        name
        for name, parameter in model.named_parameters()
        if parameter not in known and not name.startswith(hub_prefixes(model))
    ]
    logger.info(f"Loaded {weights}. These parameters start fresh: {', '.join(fresh)}")
    return fresh
