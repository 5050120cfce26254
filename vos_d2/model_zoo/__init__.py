"""The configs and checkpoints that ship with the package, by name."""

from pathlib import Path

from ..errors import UserError

DEFAULTS = {"TQF": "tqf_people", "DMA": "dma_people"}  # of the predictors and commands

_HERE = Path(__file__).parent


def get_config_file(name: str) -> str:
    """The path of a config such as "tqf_R50" or "tqf_R50.yaml"."""
    return _find("configs", name, ".yaml")


def get_checkpoint_file(name: str) -> str:
    """The path of a checkpoint such as "tqf_shapes"."""
    return _find("checkpoints", name, ".pth")


def config_names() -> list[str]:
    return _names("configs", ".yaml")


def checkpoint_names() -> list[str]:
    return _names("checkpoints", ".pth")


def _names(folder: str, suffix: str) -> list[str]:
    paths = (_HERE / folder).rglob(f"*{suffix}")
    return sorted(path.relative_to(_HERE / folder).with_suffix("").as_posix() for path in paths)


def _find(folder: str, name: str, suffix: str) -> str:
    name, names = name.removesuffix(suffix), _names(folder, suffix)
    if name not in names:
        raise UserError(f"The model zoo's {folder} are {', '.join(names)}; '{name}' is not one.")
    return str((_HERE / folder / f"{name}{suffix}").resolve())
