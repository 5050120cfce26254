"""The config inside a checkpoint. It is plain YAML: it names no file to include, and no code."""

from typing import Any

import yaml
from detectron2.config import CfgNode

from ..errors import UserError

_NOT_THE_NETWORK = ("MODEL.WEIGHTS", "MODEL.START_FROM", "MODEL.DEVICE")


def stored_config(checkpoint: dict[str, Any], path: object) -> CfgNode:
    try:
        return CfgNode(dict(yaml.load(checkpoint["config"], yaml.CSafeLoader)))
    except (KeyError, TypeError, ValueError, AssertionError, yaml.YAMLError) as error:
        raise UserError(f"{path} holds no config that can be read as plain YAML.") from error


def flatten(node: CfgNode, prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in node.items():
        if isinstance(value, CfgNode):
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = _listed(value)
    return flat


def _listed(value: Any) -> Any:
    """As it comes back from YAML, which has no tuples."""
    return [_listed(part) for part in value] if isinstance(value, tuple | list) else value


def changed_settings(checkpoint: dict[str, Any], cfg: CfgNode, path: object) -> dict[str, Any]:
    """The checkpoint's values of the network's settings that differ in `cfg`."""
    stored = flatten(stored_config(checkpoint, path)) if "config" in checkpoint else {}
    return {
        key: stored[key]
        for key, value in flatten(cfg).items()
        if stored.get(key, value) != value and key.startswith("MODEL.")
        if key not in _NOT_THE_NETWORK and ".TEST." not in key and ".LOSS." not in key
    }
