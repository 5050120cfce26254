"""Deformable attention on the CPU: fused Numba loops. `deform_attn.py` defines the shapes.

A task is one head of one image. No two tasks write to the same place, so the backward pass
needs no locks and gives the same bits on any number of threads.
"""

from collections.abc import Callable
from functools import cache

import numba
import numpy as np
import torch
from numpy import float32, ndarray
from torch import Tensor

from .kernels import kernel, launch
from .vectors import add_scaled, dot, load, store, zeros


@numba.njit(inline="always")
def _cell(coordinate: float32, size: int) -> tuple[np.int32, float32]:
    """The pixel before a sample, counted from the border, and how far past it the sample lies."""
    position = coordinate * float32(size) + float32(0.5)
    # Anything further out, and NaN, goes to the corner that has only border around it.
    position = position if 0 <= position < float32(size + 1) else float32(size + 1)
    pixel = np.int32(position)
    return pixel, position - float32(pixel)


@numba.njit(cache=True)
def _bordered_rows(sizes: ndarray) -> tuple[ndarray, ndarray]:
    """Levels get a border of zeros, so that no sample needs a test: one cell before, two after.

    Returns where each position goes, and where each level starts and the last one ends.
    """
    rows, starts = (
        np.empty((sizes[:, 0] * sizes[:, 1]).sum(), np.int64),
        np.zeros(len(sizes) + 1, np.int64),
    )
    position = 0
    for level, (height, width) in enumerate(sizes):
        for y in range(height):
            for x in range(width):
                rows[position] = starts[level] + (y + 1) * (width + 3) + x + 1
                position += 1
        starts[level + 1] = starts[level] + (height + 3) * (width + 3)
    return rows, starts


@cache
def _compile(channels: int) -> tuple[Callable[..., None], Callable[..., None]]:
    """With the channel count as a constant, a head's features are one vector."""

    @kernel
    def gather(
        sizes: ndarray, value: ndarray, locations: ndarray, weights: ndarray, output: ndarray
    ) -> None:
        images, queries, heads, levels, points = weights.shape
        rows, starts = _bordered_rows(sizes)
        for task in numba.prange(images * heads):
            b, h, zero = np.int64(task) // heads, np.int64(task) % heads, zeros(channels)
            features = np.zeros((starts[-1], channels), float32)  # one head's fit the cache
            for v in range(len(rows)):
                store(features, rows[v], load(value, (b * len(rows) + v) * heads + h, zero))
            for q in range(queries):
                total = zero
                for level in range(levels):
                    height, width = sizes[level, 0], sizes[level, 1]
                    for p in range(points):
                        left, dx = _cell(locations[b, q, h, level, p, 0], width)
                        top, dy = _cell(locations[b, q, h, level, p, 1], height)
                        row = starts[level] + top * (width + 3) + left
                        lower = weights[b, q, h, level, p] * dy
                        upper = weights[b, q, h, level, p] - lower
                        for at, share in ((row, upper), (row + width + 3, lower)):
                            total = add_scaled(total, share - share * dx, load(features, at, zero))
                            total = add_scaled(total, share * dx, load(features, at + 1, zero))
                store(output, (b * queries + q) * heads + h, total)

    @kernel
    def scatter(
        sizes: ndarray,
        grad_output: ndarray,
        value: ndarray,
        locations: ndarray,
        weights: ndarray,
        grad_value: ndarray,
        grad_locations: ndarray,
        grad_weights: ndarray,
    ) -> None:
        images, queries, heads, levels, points = weights.shape
        rows, starts = _bordered_rows(sizes)
        for task in numba.prange(images * heads):
            b, h, zero = np.int64(task) // heads, np.int64(task) % heads, zeros(channels)
            features = np.zeros((starts[-1], channels), float32)
            grad_features = np.zeros_like(features)
            for v in range(len(rows)):
                store(features, rows[v], load(value, (b * len(rows) + v) * heads + h, zero))
            for q in range(queries):
                grad = load(grad_output, (b * queries + q) * heads + h, zero)
                for level in range(levels):
                    height, width = sizes[level, 0], sizes[level, 1]
                    for p in range(points):
                        weight = weights[b, q, h, level, p]
                        left, dx = _cell(locations[b, q, h, level, p, 0], width)
                        top, dy = _cell(locations[b, q, h, level, p, 1], height)
                        row = starts[level] + top * (width + 3) + left
                        by_weight = by_x = by_y = float32(0)
                        for corner in range(4):
                            at = row + corner % 2 + corner // 2 * (width + 3)
                            wx = dx if corner % 2 else float32(1) - dx
                            wy = dy if corner // 2 else float32(1) - dy
                            earlier = load(grad_features, at, zero)
                            store(grad_features, at, add_scaled(earlier, wx * wy * weight, grad))
                            effect = dot(grad, load(features, at, zero))
                            by_weight += wx * wy * effect
                            by_x += wy * (effect if corner % 2 else -effect)
                            by_y += wx * (effect if corner // 2 else -effect)
                        grad_weights[b, q, h, level, p] = by_weight
                        grad_locations[b, q, h, level, p, 0] = by_x * weight * float32(width)
                        grad_locations[b, q, h, level, p, 1] = by_y * weight * float32(height)
            for v in range(len(rows)):
                store(
                    grad_value, (b * len(rows) + v) * heads + h, load(grad_features, rows[v], zero)
                )

    return gather, scatter


def forward(value: Tensor, sizes: list[int], locations: Tensor, weights: Tensor) -> Tensor:
    output = value.new_empty(*weights.shape[:3], value.shape[3], dtype=torch.float32)
    gather, _ = _compile(value.shape[3])
    launch(gather, np.reshape(sizes, (-1, 2)), value, locations, weights, output)
    return output


def backward(
    grad_output: Tensor, value: Tensor, sizes: list[int], locations: Tensor, weights: Tensor
) -> list[Tensor]:
    grads = [x.new_empty(x.shape, dtype=torch.float32) for x in (value, locations, weights)]
    _, scatter = _compile(value.shape[3])
    launch(scatter, np.reshape(sizes, (-1, 2)), grad_output, value, locations, weights, *grads)
    return grads
