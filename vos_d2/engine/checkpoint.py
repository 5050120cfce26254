"""Checkpoints: `model`, `config` (YAML text) and `format_version`, plus the trainer's state."""

import hashlib
import logging
import pickle
from itertools import count
from pathlib import Path
from typing import Any

import torch
from detectron2.checkpoint import DetectionCheckpointer
from detectron2.config import CfgNode
from torch import nn

from .. import model_zoo
from ..errors import UserError
from ..modeling.hub import hub_prefixes, leave_out_of_checkpoints

FORMAT_VERSION = 1
RUN_FILES = [
    "model_*.pth",
    "last_checkpoint",
    "config.yaml",
    "metrics.json",
    "events.*",
    "inference",
]

logger = logging.getLogger(__name__)


def read_checkpoint(path: str | Path) -> dict[str, Any]:
    try:
        checkpoint = torch.load(path, map_location="cpu", weights_only=True)
    except (OSError, EOFError, RuntimeError, KeyError, pickle.UnpicklingError) as error:
        raise UserError(
            f"Cannot read {path} as a checkpoint: it is damaged, or holds more than weights. "
            "Give a .pth file that train_net.py wrote."
        ) from error
    if not isinstance(checkpoint, dict) or "model" not in checkpoint:
        raise UserError(f"{path} has no 'model' entry. Give a .pth file that train_net.py wrote.")
    if checkpoint.get("format_version", FORMAT_VERSION) > FORMAT_VERSION:
        raise UserError(f"{path} was written by a newer release. Upgrade this package to open it.")
    return checkpoint


def find_weights(name: str) -> str:
    """The file that `MODEL.WEIGHTS` means: a path, or a name in the model zoo."""
    if Path(name).is_file():
        return name
    if name in model_zoo.checkpoint_names():
        return model_zoo.get_checkpoint_file(name)
    raise UserError(
        f"MODEL.WEIGHTS {name} does not exist. Give a checkpoint's path, or one of the model zoo's "
        f"names: {', '.join(model_zoo.checkpoint_names())}."
    )


def stored_weights(model: nn.Module) -> dict[str, torch.Tensor]:
    # Edited in place to keep its metadata, without which FrozenBatchNorm2d takes missing
    # statistics for an old format and resets them.
    weights, left_out = model.state_dict(), hub_prefixes(model)
    for key in [key for key in weights if key.startswith(left_out)]:
        del weights[key]
    return weights


def weights_hash(model: nn.Module) -> str:
    """SHA-256 of the stored tensors, the same whichever file they came from."""
    digest = hashlib.sha256()
    for key, value in sorted(stored_weights(model).items()):
        digest.update(key.encode())
        digest.update(value.detach().cpu().numpy().tobytes())
    return digest.hexdigest()


def set_aside_earlier_run(folder: Path) -> None:
    """Move checkpoints out of the way of a run that starts afresh in their folder."""
    if not any(folder.glob("model_*.pth")):
        return
    earlier = next(path for n in count(1) if not (path := folder / f"earlier_{n}").exists())
    earlier.mkdir()
    for path in [path for pattern in RUN_FILES for path in folder.glob(pattern)]:
        path.rename(earlier / path.name)
    logger.warning(f"Starting afresh. The earlier run in this folder is now in {earlier}.")


class VideoCheckpointer(DetectionCheckpointer):
    """Stores the config, leaves frozen hub models out, and refuses weights that do not fit."""

    def __init__(self, model: nn.Module, cfg: CfgNode, **checkpointables: Any) -> None:
        super().__init__(model, cfg.OUTPUT_DIR, **checkpointables)
        self.config = cfg.dump()
        self.logger = logger

    def save(self, name: str, **extras: Any) -> None:
        if not self.save_to_disk:
            return
        checkpoint = {
            "format_version": FORMAT_VERSION,
            "config": self.config,
            "model": stored_weights(self.model),
            **{key: part.state_dict() for key, part in self.checkpointables.items()},
            **extras,
        }
        path = Path(self.save_dir, f"{name}.pth")
        logger.info(f"Saving checkpoint to {path}")
        # Renamed into place, so that a killed run never leaves half a file.
        partial = path.with_suffix(".partial")
        torch.save(checkpoint, partial)
        partial.replace(path)
        partial.write_text(path.name)
        partial.replace(path.with_name("last_checkpoint"))

    def _load_file(self, filename: str) -> dict[str, Any]:
        self._filename = filename
        return read_checkpoint(filename)

    def _load_model(self, checkpoint: dict[str, Any]) -> None:
        weights = checkpoint.pop("model")
        current = self.model.state_dict()
        misfits = [
            key
            for key in weights
            if key not in current
            or (weights[key].shape != current[key].shape and key != "_extra_state")
        ]
        optional = hub_prefixes(self.model)
        misfits += [key for key in current if key not in weights and not key.startswith(optional)]
        if misfits:
            raise UserError(
                f"{self._filename} does not fit this model: {len(misfits)} tensors differ, such as "
                f"{misfits[0]}. Use the config that it was trained with (its 'config' entry)."
            )
        self.model.load_state_dict(current | weights)
        for prefix in optional:  # fine-tuned before being frozen, so no longer the hub's
            if any(key.startswith(prefix) for key in weights):
                leave_out_of_checkpoints(self.model.get_submodule(prefix.rstrip(".")), False)
