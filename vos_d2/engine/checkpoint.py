"""The checkpoint format, which docs/training.md describes, and the files of a run."""

import logging
from itertools import count
from pathlib import Path
from typing import Any

import torch
from detectron2.config import CfgNode
from detectron2.utils import comm
from fvcore.common.checkpoint import Checkpointer
from torch import Tensor, nn

from ..data.writing import atomic_file
from ..errors import UserError
from ..modeling.hub import fingerprint, hub_prefixes, leave_out_of_checkpoints, tensors_hash
from ..weights.files import read_weights_file
from .stored_config import changed_settings

FORMAT_VERSION = 1
POINTER = "last_checkpoint"
RUN_FILES = [POINTER, "model_*.pth", "config.yaml", "metrics.json", "events.*", "inference"]
# With other values of these, the same tensors load but mean something else.
SILENT_SETTINGS = ("PIXEL_MEAN", "PIXEL_STD", "STRIDE_IN_1X1", "RES5_DILATION", ".HEADS")

logger = logging.getLogger(__name__)


def is_checkpoint(contents: dict[str, Any]) -> bool:
    """Of one of our models, and not another project's."""
    weights = contents.get("model")
    return isinstance(weights, dict) and any(str(key).startswith("network.") for key in weights)


def read_checkpoint(path: str | Path) -> dict[str, Any]:
    checkpoint = read_weights_file(path)
    version = checkpoint.get("format_version", FORMAT_VERSION)
    if not isinstance(version, int) or version > FORMAT_VERSION:
        raise UserError(f"{path} was written by a newer release. Upgrade this package to open it.")
    if not is_checkpoint(checkpoint) or not all(map(torch.is_tensor, checkpoint["model"].values())):
        raise UserError(f"{path} is not a trained TQF or DMA. Give a file that train_net.py wrote.")
    return checkpoint


def write_checkpoint(path: Path, model: nn.Module, config: str, **extras: Any) -> None:
    checkpoint = {
        "format_version": FORMAT_VERSION,
        "config": config,
        "model": stored_weights(model),
        "left_out": {prefix: _fingerprint(model, prefix) for prefix in hub_prefixes(model)},
    }
    with atomic_file(path) as file:
        torch.save(checkpoint | extras, file)


def load_checkpoint(model: nn.Module, checkpoint: dict[str, Any], cfg: CfgNode, path: str) -> None:
    """Refuses any that would leave a weight unset, or set it to something it was not trained as."""
    weights, current = checkpoint["model"], model.state_dict()
    left_out = checkpoint.get("left_out", dict.fromkeys(hub_prefixes(model)))
    misfits = [key for key in current if key not in weights and not key.startswith(tuple(left_out))]
    misfits += [
        key
        for key, value in weights.items()
        if key not in current or (value.shape != current[key].shape and key != "_extra_state")
    ]
    changed = changed_settings(checkpoint, cfg, path)
    cause = f"{len(misfits)} tensors differ, such as {misfits[0]}" if misfits else ""
    for prefix, stored in left_out.items():
        if not cause and stored not in (None, _fingerprint(model, prefix)):
            cause = f"it was trained on other frozen weights in {prefix.rstrip('.')}"
    if cause or any(key.endswith(SILENT_SETTINGS) for key in changed):
        settings = " ".join(f"{key} {value}" for key, value in list(changed.items())[:4])
        causes = [cause, settings and f"it was trained with {settings}"]
        raise UserError(
            f"{path} does not fit this model: {'; '.join(filter(None, causes))}. "
            f"The config that fits is inside it: use --config-file {path}"
        )
    model.load_state_dict(current | weights)
    for prefix in hub_prefixes(model):  # fine-tuned before being frozen, so no longer the hub's
        if any(key.startswith(prefix) for key in weights):
            leave_out_of_checkpoints(model.get_submodule(prefix.rstrip(".")), False)


def stored_weights(model: nn.Module) -> dict[str, Tensor]:
    # Edited in place to keep its metadata, without which FrozenBatchNorm2d takes missing
    # statistics for an old format and resets them.
    weights, left_out = model.state_dict(), hub_prefixes(model)
    for key in [key for key in weights if key.startswith(left_out)]:
        del weights[key]
    return weights


def weights_hash(model: nn.Module) -> str:
    """SHA-256 of the stored tensors, the same whichever file they came from."""
    return tensors_hash(stored_weights(model))


def _fingerprint(model: nn.Module, prefix: str) -> str:
    return fingerprint({k: v for k, v in model.state_dict().items() if k.startswith(prefix)})


def last_checkpoint(folder: str | Path) -> Path | None:
    pointer = Path(folder, POINTER)
    return pointer.with_name(pointer.read_text().strip()) if pointer.exists() else None


def set_aside_earlier_run(folder: Path) -> None:
    """Move checkpoints out of the way of a run that starts afresh in their folder."""
    if not any(folder.glob("model_*.pth")):
        return
    earlier = next(path for n in count(1) if not (path := folder / f"earlier_{n}").exists())
    earlier.mkdir()
    for path in [path for pattern in RUN_FILES for path in folder.glob(pattern)]:
        path.rename(earlier / path.name)
    logger.warning(f"Starting afresh. The earlier run in this folder is now in {earlier}.")


class VideoCheckpointer(Checkpointer):
    """Detectron2's interface to the format."""

    def __init__(self, model: nn.Module, cfg: CfgNode, **checkpointables: Any) -> None:
        super().__init__(
            model, cfg.OUTPUT_DIR, save_to_disk=comm.is_main_process(), **checkpointables
        )
        self.cfg = cfg
        self.logger = logger

    def save(self, name: str, **extras: Any) -> None:
        if not self.save_to_disk:
            return
        path = Path(self.save_dir, f"{name}.pth")
        logger.info(f"Saving checkpoint to {path}")
        states = {key: part.state_dict() for key, part in self.checkpointables.items()}
        write_checkpoint(path, self.model, self.cfg.dump(), **states, **extras)
        with atomic_file(path.with_name(POINTER)) as file:
            file.write(path.name.encode())

    def _load_file(self, filename: str) -> dict[str, Any]:
        return read_checkpoint(filename) | {"path": filename}

    def _load_model(self, checkpoint: dict[str, Any]) -> None:
        load_checkpoint(self.model, checkpoint, self.cfg, checkpoint.pop("path"))
