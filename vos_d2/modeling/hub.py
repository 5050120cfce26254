"""Pretrained models, by their name on the Hugging Face hub or from a local folder."""

from pathlib import Path
from typing import Any

from torch import nn
from transformers.utils import logging

from ..errors import UserError


def from_hub(kind: Any, name: str | Path, **options: Any) -> Any:
    """`kind.from_pretrained`, without its report on the layers that we leave out on purpose."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        return kind.from_pretrained(name, **options)
    except OSError as error:
        raise UserError(
            f"Cannot load the pretrained model '{name}'. Check the name and the connection to "
            "huggingface.co, or give the path of a folder that holds a copy."
        ) from error
    finally:
        logging.set_verbosity(verbosity)


def leave_out_of_checkpoints(module: nn.Module, leave_out: bool = True) -> None:
    """Mark a frozen model that the config names: building the model brings it back."""
    vars(module)["_comes_from_hub"] = leave_out


def hub_prefixes(model: nn.Module) -> tuple[str, ...]:
    """The state-dict prefixes of the modules marked by `leave_out_of_checkpoints`."""
    return tuple(
        f"{name}." for name, module in model.named_modules() if vars(module).get("_comes_from_hub")
    )
