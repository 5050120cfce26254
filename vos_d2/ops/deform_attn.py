"""Multi-scale deformable attention (Zhu et al. 2021) as one PyTorch operator.

B: images, V: positions in all levels, Q: queries, H: heads, D: channels per head,
L: levels, P: points per level.
"""

from collections.abc import Sequence
from importlib import import_module
from types import ModuleType
from typing import Any

import torch
from torch import Tensor


def ms_deform_attn(
    value: Tensor,
    spatial_shapes: Tensor | Sequence[Sequence[int]],
    sampling_locations: Tensor,
    attention_weights: Tensor,
) -> Tensor:
    """Sum weighted bilinear samples of a feature pyramid. Outside a level, features are zero.

    Args:
        value: [B, V, H, D] in fp32, fp16 or bf16: the levels, flattened and joined.
        spatial_shapes: (height, width) of each level.
        sampling_locations: [B, Q, H, L, P, 2]: (x, y), from 0 to 1 across a level.
        attention_weights: [B, Q, H, L, P].

    Returns:
        [B, Q, H * D] in the type of `value`. The arithmetic is always fp32.
    """
    sizes = [int(side) for shape in spatial_shapes for side in shape]
    return _forward(value, sizes, sampling_locations, attention_weights)


def _check(value: Tensor, sizes: list[int], locations: Tensor, weights: Tensor) -> None:
    """The kernels index raw memory, so nothing inconsistent may reach them."""
    if value.dtype not in (torch.float32, torch.float16, torch.bfloat16):
        raise TypeError(f"value must be float32, float16 or bfloat16, not {value.dtype}")
    if not value.device == locations.device == weights.device:
        raise ValueError("value, sampling_locations and attention_weights are on different devices")
    levels = list(zip(sizes[::2], sizes[1::2], strict=True))
    if not (
        value.ndim == 4
        and weights.ndim == 5
        and min(sizes) > 0
        and value.shape[1] == sum(height * width for height, width in levels)
        and locations.shape == (*weights.shape, 2)
        and (weights.shape[0], *weights.shape[2:4]) == (value.shape[0], value.shape[2], len(levels))
    ):
        raise ValueError(
            "expected value [B, V, H, D], sampling_locations [B, Q, H, L, P, 2] and "
            "attention_weights [B, Q, H, L, P] for L levels of V positions in all; got "
            f"{list(value.shape)}, {list(locations.shape)} and {list(weights.shape)} for {levels}"
        )


def _kernels(value: Tensor) -> ModuleType:
    # Imported on use: the CPU needs no Triton, and a GPU no Numba.
    return import_module(".deform_attn_cuda" if value.is_cuda else ".deform_attn_cpu", __package__)


@torch.library.custom_op("vos::ms_deform_attn", mutates_args=(), device_types=("cpu", "cuda"))
def _forward(value: Tensor, sizes: list[int], locations: Tensor, weights: Tensor) -> Tensor:
    _check(value, sizes, locations, weights)
    return _kernels(value).forward(value, sizes, locations, weights).to(value.dtype).flatten(2)


@torch.library.custom_op("vos::ms_deform_attn_backward", mutates_args=())
def _backward(
    grad_output: Tensor, value: Tensor, sizes: list[int], locations: Tensor, weights: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    grad_output = grad_output.unflatten(2, value.shape[2:])
    grads = _kernels(value).backward(grad_output, value, sizes, locations, weights)
    return grads[0].to(value.dtype), grads[1].to(locations.dtype), grads[2].to(weights.dtype)


@_forward.register_fake
def _forward_shape(value: Tensor, sizes: list[int], locations: Tensor, weights: Tensor) -> Tensor:
    return value.new_empty(*weights.shape[:2], value.shape[2] * value.shape[3])


@_backward.register_fake
def _backward_shapes(
    grad_output: Tensor, value: Tensor, sizes: list[int], locations: Tensor, weights: Tensor
) -> tuple[Tensor, ...]:
    return tuple(tensor.new_empty(tensor.shape) for tensor in (value, locations, weights))


def _save_inputs(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    value, ctx.sizes, locations, weights = inputs
    ctx.save_for_backward(value, locations, weights)


def _differentiate(ctx: Any, grad_output: Tensor) -> tuple[Tensor, None, Tensor, Tensor]:
    value, locations, weights = ctx.saved_tensors
    grads = _backward(grad_output, value, ctx.sizes, locations, weights)
    return grads[0], None, grads[1], grads[2]


_forward.register_autograd(_differentiate, setup_context=_save_inputs)
