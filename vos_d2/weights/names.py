"""Renaming tensors, and loading them without a gap."""

import re
from collections.abc import Mapping

from torch import Tensor, nn

from ..errors import UserError

Weights = dict[str, Tensor]


def under(prefix: str, weights: Weights) -> Weights:
    return {key.removeprefix(prefix): v for key, v in weights.items() if key.startswith(prefix)}


def rename(weights: Weights, rules: Mapping[str, str | None]) -> Weights:
    """Apply regular expressions in turn. A key that matches one for None is dropped.

    A fused projection, renamed to hold `qkv_proj`, is split into its three.
    """
    renamed: Weights = {}
    for key, value in weights.items():
        for pattern, replacement in rules.items():
            if replacement is None and re.search(pattern, key):
                break
            key = re.sub(pattern, replacement or "", key)
        else:
            parts = zip("qkv", value.chunk(3), strict=True) if "qkv_proj" in key else [("", value)]
            renamed |= {key.replace("qkv_proj", f"{name}_proj"): part for name, part in parts}
    return renamed


def load_exactly(
    module: nn.Module, weights: Weights, source: str, fresh: tuple[str, ...] = ()
) -> list[nn.Parameter]:
    """The parameters that were loaded. Only those that start with one of `fresh` may be left."""
    current = module.state_dict()
    gaps = [f"{key} is not in the model" for key in weights if key not in current]
    for key, value in current.items():
        if key in weights and weights[key].shape != value.shape:
            gaps.append(f"{key} is {list(weights[key].shape)}, not {list(value.shape)}")
        elif key not in weights and value.is_floating_point() and not key.startswith(fresh):
            gaps.append(f"{key} is missing")
    if gaps:
        raise UserError(
            f"{source} does not fit the configured {type(module).__name__}: {len(gaps)} tensors "
            f"differ, such as: {gaps[-1]}. Match the sizes under MODEL to it."
        )
    module.load_state_dict(current | weights)
    return [parameter for key, parameter in module.named_parameters() if key in weights]
