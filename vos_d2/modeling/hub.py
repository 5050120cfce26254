"""Pretrained models, by their name on the Hugging Face hub or from a local folder."""

import hashlib
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ..errors import UserError


def from_hub(kind: Any, name: str | Path, **options: Any) -> Any:
    """`kind.from_pretrained`, which here runs no code from the hub and leaves no weight random."""
    from transformers.utils import logging

    is_model = kind.__name__.endswith("Model")
    options |= {"output_loading_info": True} if is_model else {}
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()  # it would report the layers that we leave out on purpose
    logging.disable_progress_bar()
    try:
        loaded = kind.from_pretrained(name, trust_remote_code=False, **options)
    except (OSError, ValueError) as error:
        raise UserError(
            f"Cannot load the pretrained model '{name}'. Check the name and the connection to "
            "huggingface.co, or give the path of a folder that holds a copy."
        ) from error
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
    if not is_model:
        return loaded
    unused = ("swin.layernorm", "num_batches_tracked")
    if missing := [k for k in loaded[1]["missing_keys"] if not any(part in k for part in unused)]:
        raise UserError(f"{name} lacks {len(missing)} of its tensors, such as {min(missing)}.")
    return loaded[0]


def leave_out_of_checkpoints(module: nn.Module, leave_out: bool = True) -> None:
    """Mark a frozen model that the config names: building the model brings it back."""
    vars(module)["_comes_from_hub"] = leave_out


def hub_prefixes(model: nn.Module) -> tuple[str, ...]:
    """The state-dict prefixes of the modules marked by `leave_out_of_checkpoints`."""
    return tuple(
        f"{name}." for name, module in model.named_modules() if vars(module).get("_comes_from_hub")
    )


def fingerprint(weights: dict[str, Tensor]) -> str:
    """A few values of each tensor tell one pretrained model from another."""
    floats = (value for value in weights.values() if value.is_floating_point())
    samples = [value[(0,) * (value.ndim - 1)][:8].float() for value in floats]
    # Sorted, because a library may rename or reorder its tensors.
    return tensors_hash({"": torch.cat(samples).cpu().sort().values}) if samples else ""


def tensors_hash(weights: dict[str, Tensor]) -> str:
    digest = hashlib.sha256()
    for key, value in sorted(weights.items()):
        digest.update(key.encode())
        digest.update(value.detach().cpu().numpy().tobytes())
    return digest.hexdigest()
