"""Deformable attention at the pixel decoder's shapes: ours, and others' if they are installed."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import torch
from torch import Tensor
from transformers.models.mask2former.modeling_mask2former import multi_scale_deformable_attention

from vos_d2.modeling.layers import pixel_centres
from vos_d2.ops import ms_deform_attn

from .inputs import require
from .race import Unavailable, Work

HEADS, CHANNELS, POINTS = 8, 32, 4


def work(
    coarsest: tuple[int, int], frames: int, device: str, precision: str, backward: bool, name: str
) -> Work:
    require(device, precision)
    shapes, kind = (
        [(coarsest[0] << n, coarsest[1] << n) for n in range(3)],
        getattr(torch, precision),
    )
    centres = torch.cat([pixel_centres(*s, torch.device(device)).flatten(0, 1) for s in shapes])
    weights = torch.rand(frames, len(centres), HEADS, 3, POINTS, device=device, dtype=kind)
    locations = centres[:, None, None, None] + 0.04 * torch.randn(*weights.shape, 2, device=device)
    value = torch.randn(frames, len(centres), HEADS, CHANNELS, device=device, dtype=kind)
    inputs = [value, locations if name == "ours" else locations.to(kind), weights]
    inputs = [tensor.requires_grad_(backward) for tensor in inputs]
    upstream = torch.randn_like(value).flatten(2)
    try:
        run = _implementation(name, shapes, inputs, upstream if backward else None)
        run()
    except (ImportError, RuntimeError) as error:
        if name == "ours":
            raise
        raise Unavailable(str(error).splitlines()[0]) from error
    return run


def _implementation(
    name: str, shapes: list[tuple[int, int]], inputs: list[Tensor], upstream: Tensor | None
) -> Work:
    value, locations, weights = inputs
    sizes = torch.tensor(shapes, device=value.device)
    starts = sizes.prod(1).cumsum(0) - sizes.prod(1)
    if name == "the original op":
        op, arguments = (
            import_module("MultiScaleDeformableAttention"),
            (value, sizes, starts, locations, weights),
        )
        return lambda: (
            op.ms_deform_attn_forward(*arguments, 64),
            upstream is None or op.ms_deform_attn_backward(*arguments, upstream, 64),
        )
    forward: Callable[[], Any]
    if name == "deformops":
        msda = import_module("deformops.registry").msda
        forward = partial(msda, value, sizes, starts, locations, weights.flatten(3))
    else:
        function = ms_deform_attn if name == "ours" else multi_scale_deformable_attention
        forward = partial(function, value, shapes, locations, weights)
    if upstream is None:
        return forward
    return lambda: torch.autograd.grad(forward().flatten(2), inputs, upstream, retain_graph=True)
