"""Deformable attention on a GPU: one Triton kernel. `deform_attn.py` defines the shapes.

A program takes a block of queries for one head of one image. The backward pass visits the same
pixels as the forward pass, so both are the same code, chosen between at compile time.
"""

import torch
import triton
import triton.language as tl
from torch import Tensor

ELEMENTS_PER_BLOCK = 1024


@triton.jit
def deform_attn_kernel(
    sizes: tl.tensor,
    value: tl.tensor,
    locations: tl.tensor,
    weights: tl.tensor,
    output: tl.tensor,  # backward: its gradient
    grad_value: tl.tensor,
    grad_locations: tl.tensor,
    grad_weights: tl.tensor,
    positions: int,
    queries: int,
    HEADS: tl.constexpr,
    CHANNELS: tl.constexpr,
    LEVELS: tl.constexpr,
    POINTS: tl.constexpr,
    BLOCK_Q: tl.constexpr,
    BLOCK_D: tl.constexpr,
    BACKWARD: tl.constexpr,
) -> None:
    # A flat grid, because the other axes hold only 65,535; 64-bit, for tensors past 2 ** 31.
    blocks = tl.cdiv(queries, BLOCK_Q)
    task = (tl.program_id(0) // blocks).to(tl.int64)
    image, head = task // HEADS, task % HEADS
    query = tl.program_id(0) % blocks * BLOCK_Q + tl.arange(0, BLOCK_Q)
    channel = tl.arange(0, BLOCK_D)[None, :]
    live = query < queries
    live_channels = live[:, None] & (channel < CHANNELS)
    row = (image * queries + query) * HEADS + head
    output += row[:, None] * CHANNELS + channel

    # Everything is widened on loading: the arithmetic is fp32 for all input types.
    if BACKWARD:
        grad = tl.load(output, live_channels, 0).to(tl.float32)
    total = tl.zeros((BLOCK_Q, BLOCK_D), tl.float32)
    start = image * positions
    for level in range(LEVELS):
        height, width = tl.load(sizes + 2 * level), tl.load(sizes + 2 * level + 1)
        for point in range(POINTS):
            sample = (row * LEVELS + level) * POINTS + point
            weight = tl.load(weights + sample, live, 0).to(tl.float32)
            x = tl.load(locations + 2 * sample, live, 0).to(tl.float32) * width - 0.5
            y = tl.load(locations + 2 * sample + 1, live, 0).to(tl.float32) * height - 0.5
            near = (x >= -1) & (x < width) & (y >= -1) & (y < height)  # false for NaN
            x, y = tl.where(near, x, -2.0), tl.where(near, y, -2.0)
            left, top = tl.floor(x), tl.floor(y)
            by_weight = tl.zeros((BLOCK_Q,), tl.float32)
            by_x, by_y = by_weight, by_weight
            for corner in tl.static_range(4):
                column, line = left.to(tl.int32) + corner % 2, top.to(tl.int32) + corner // 2
                wx = x - left if corner % 2 else 1 - (x - left)
                wy = y - top if corner // 2 else 1 - (y - top)
                inside = (column >= 0) & (column < width) & (line >= 0) & (line < height)
                mask = live_channels & inside[:, None]
                pixel = ((start + line * width + column) * HEADS + head)[:, None] * CHANNELS
                features = tl.load(value + pixel + channel, mask, 0).to(tl.float32)
                share = (wx * wy * weight)[:, None]
                if BACKWARD:
                    tl.atomic_add(grad_value + pixel + channel, share * grad, mask, sem="relaxed")
                    dot = tl.sum(grad * features, 1)
                    by_weight += wx * wy * dot
                    by_x += wy * dot * (2 * (corner % 2) - 1)
                    by_y += wx * dot * (2 * (corner // 2) - 1)
                else:
                    total += share * features
            if BACKWARD:
                tl.store(grad_weights + sample, by_weight, live)
                tl.store(grad_locations + 2 * sample, by_x * weight * width, live)
                tl.store(grad_locations + 2 * sample + 1, by_y * weight * height, live)
        start += height * width
    if not BACKWARD:
        tl.store(output, total, live_channels)


def kernel_constants(value_shape: torch.Size, weights_shape: torch.Size) -> dict[str, int]:
    block_d = triton.next_power_of_2(value_shape[3])
    return {
        "HEADS": value_shape[2],
        "CHANNELS": value_shape[3],
        "LEVELS": weights_shape[3],
        "POINTS": weights_shape[4],
        "BLOCK_Q": max(1, ELEMENTS_PER_BLOCK // block_d),
        "BLOCK_D": block_d,
    }


def _launch(sizes: list[int], tensors: list[Tensor], grads: list[Tensor] | None) -> None:
    value, _, weights, _ = tensors
    constants = kernel_constants(value.shape, weights.shape)
    images, queries, heads = weights.shape[:3]
    programs = images * heads * triton.cdiv(queries, constants["BLOCK_Q"])
    with torch.cuda.device_of(value):
        deform_attn_kernel[(programs,)](
            torch.tensor(sizes, dtype=torch.int32).to(value.device, non_blocking=True),
            *(tensor.contiguous() for tensor in tensors),
            *(grads or (None, None, None)),
            value.shape[1],
            queries,
            **constants,
            BACKWARD=grads is not None,
        )


def forward(value: Tensor, sizes: list[int], locations: Tensor, weights: Tensor) -> Tensor:
    output = value.new_empty(*weights.shape[:3], value.shape[3])
    _launch(sizes, [value, locations, weights, output], None)
    return output


def backward(
    grad_output: Tensor, value: Tensor, sizes: list[int], locations: Tensor, weights: Tensor
) -> list[Tensor]:
    grads = [x.new_zeros(x.shape, dtype=torch.float32) for x in (value, locations, weights)]
    _launch(sizes, [value, locations, weights, grad_output], grads)
    return grads
