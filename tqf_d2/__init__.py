"""TQF, the Triple Query Former: segment what a sentence describes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .config import add_tqf_config
    from .language.split import split_expression

__all__ = ["add_tqf_config", "split_expression"]

_HOMES = {"add_tqf_config": ".config", "split_expression": ".language.split"}


def __getattr__(name: str) -> Any:
    # Imported on use, so that the network's parts load without Detectron2 and spaCy.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
