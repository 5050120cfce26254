"""Deformable attention on the CPU: fused Numba loops. `deform_attn.py` defines the shapes.

A task is one head of one image. No two tasks write to the same place, so the backward pass
needs no locks and gives the same bits on any number of threads.
"""

import math
from collections.abc import Callable
from functools import cache

import numba
import numpy as np
import torch
from numpy import float32, ndarray
from torch import Tensor

# Share PyTorch's OpenMP threads: a second pool would compete with them while they spin.
numba.config.THREADING_LAYER_PRIORITY = ["omp", "tbb", "workqueue"]

# Enough to vectorise sums, without assuming that every number is finite.
_kernel = numba.njit(parallel=True, cache=True, fastmath={"reassoc", "contract"})


@numba.njit(inline="always")
def _cell(coordinate: float32, size: int) -> tuple[int, float32]:
    """The pixel before a sample, and how far past it the sample lies."""
    position = coordinate * float32(size) - float32(0.5)
    if not -1 <= position < size:  # true of NaN as well
        return -2, float32(0)
    pixel = math.floor(position)
    return pixel, position - float32(pixel)


@cache
def _compile(channels: int) -> tuple[Callable[..., None], Callable[..., None]]:
    """With the channel count as a constant, the innermost loops unroll into vector code."""

    @_kernel
    def gather(
        sizes: ndarray, value: ndarray, locations: ndarray, weights: ndarray, output: ndarray
    ) -> None:
        images, queries, heads, levels, points = weights.shape
        for task in numba.prange(images * heads):
            b, h = task // heads, task % heads
            features = value[b, :, h].copy()  # one head's features fit the cache
            total = np.empty(channels, float32)
            for q in range(queries):
                total[:] = 0
                start = 0
                for level in range(levels):
                    height, width = sizes[level, 0], sizes[level, 1]
                    for p in range(points):
                        left, dx = _cell(locations[b, q, h, level, p, 0], width)
                        top, dy = _cell(locations[b, q, h, level, p, 1], height)
                        for corner in range(4):
                            x, y = left + corner % 2, top + corner // 2
                            if 0 <= x < width and 0 <= y < height:
                                wx = dx if corner % 2 else float32(1) - dx
                                wy = dy if corner // 2 else float32(1) - dy
                                share = wx * wy * weights[b, q, h, level, p]
                                row = np.uint64(start + y * width + x)
                                for d in range(channels):
                                    total[d] += share * features[row, d]
                    start += height * width
                for d in range(channels):
                    output[b, q, h, d] = total[d]

    @_kernel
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
        for task in numba.prange(images * heads):
            b, h = task // heads, task % heads
            features = value[b, :, h].copy()
            grad_features = np.zeros_like(features)
            grad = np.empty(channels, float32)
            for q in range(queries):
                for d in range(channels):
                    grad[d] = grad_output[b, q, h, d]
                start = 0
                for level in range(levels):
                    height, width = sizes[level, 0], sizes[level, 1]
                    for p in range(points):
                        weight = weights[b, q, h, level, p]
                        left, dx = _cell(locations[b, q, h, level, p, 0], width)
                        top, dy = _cell(locations[b, q, h, level, p, 1], height)
                        by_weight = by_x = by_y = float32(0)
                        for corner in range(4):
                            x, y = left + corner % 2, top + corner // 2
                            if 0 <= x < width and 0 <= y < height:
                                wx = dx if corner % 2 else float32(1) - dx
                                wy = dy if corner // 2 else float32(1) - dy
                                row = np.uint64(start + y * width + x)
                                dot = float32(0)
                                for d in range(channels):
                                    dot += grad[d] * features[row, d]
                                for d in range(channels):
                                    grad_features[row, d] += wx * wy * weight * grad[d]
                                by_weight += wx * wy * dot
                                by_x += wy * (dot if corner % 2 else -dot)
                                by_y += wx * (dot if corner // 2 else -dot)
                        grad_weights[b, q, h, level, p] = by_weight
                        grad_locations[b, q, h, level, p, 0] = by_x * weight * width
                        grad_locations[b, q, h, level, p, 1] = by_y * weight * height
                    start += height * width
            for position in range(len(features)):
                for d in range(channels):
                    grad_value[b, position, h, d] = grad_features[position, d]

    return gather, scatter


def _launch(kernel: Callable[..., None], sizes: list[int], *tensors: Tensor) -> None:
    threads = torch.get_num_threads()
    numba.set_num_threads(min(threads, numba.config.NUMBA_NUM_THREADS))
    if torch.get_num_threads() != threads:  # starting Numba's pool resets OpenMP's count
        torch.set_num_threads(threads)
    arrays = (tensor.detach().float().contiguous().numpy() for tensor in tensors)
    kernel(np.array(sizes).reshape(-1, 2), *arrays)


def forward(value: Tensor, sizes: list[int], locations: Tensor, weights: Tensor) -> Tensor:
    output = value.new_empty(*weights.shape[:3], value.shape[3], dtype=torch.float32)
    gather, _ = _compile(value.shape[3])
    _launch(gather, sizes, value, locations, weights, output)
    return output


def backward(
    grad_output: Tensor, value: Tensor, sizes: list[int], locations: Tensor, weights: Tensor
) -> list[Tensor]:
    grads = [x.new_empty(x.shape, dtype=torch.float32) for x in (value, locations, weights)]
    _, scatter = _compile(value.shape[3])
    _launch(scatter, sizes, grad_output, value, locations, weights, *grads)
    return grads
