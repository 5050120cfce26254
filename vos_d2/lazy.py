from collections.abc import Callable
from importlib import import_module
from typing import Any


def import_on_use(package: str, **homes: str) -> Callable[[str], Any]:
    """A package's `__getattr__`, so that its networks load without Detectron2 and spaCy."""

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(homes[name], package), name)

    return find
