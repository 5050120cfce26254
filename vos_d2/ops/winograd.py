"""3 x 3 convolution by Winograd's F(4 x 4, 3 x 3), with a quarter of the multiplications.

Lavin and Gray 2016: a 4 x 4 tile of output is A^T [(G g G^T) * (B^T d B)] A, for weights g and a
6 x 6 tile of input d. Summed over the channels, the products are 36 matrix products.
"""

import numba
import numpy as np
import torch
from numpy import float32, ndarray
from torch import Tensor

from .kernels import kernel, launch
from .vectors import add_scaled, load, store, zeros

LANES = 16  # channels at a time
TILES_PER_PASS = 256  # so that the intermediate results stay in the cache

# The transforms evaluate and interpolate polynomials at these points, and at infinity.
_POINTS = np.array([0, 1, -1, 2, -0.5])
_POWERS = np.vander(_POINTS, 6, increasing=True)
_G, _A, _C = (np.vstack([_POWERS[:, :n], np.eye(n)[-1]]) for n in (3, 4, 6))
_AT, _BT = _A.T.astype(float32), np.linalg.inv(_C).T.astype(float32)
_GG = torch.from_numpy(np.kron(_G, _G)).float()


@numba.njit(inline="always")
def _corner(tile: int, height: int, width: int) -> tuple[int, int, int]:
    across, down = (width + 3) // 4, (height + 3) // 4
    return tile // (across * down), 4 * (tile // across % down), 4 * (tile % across)


@kernel
def _spread(first: int, maps: ndarray, tiles: ndarray) -> None:
    """B^T d B: maps [B, h, w, C] -> tiles [36, count, C]."""
    (_, height, width, channels), count = maps.shape, tiles.shape[1]
    blocks = channels // LANES
    for task in numba.prange(count):
        tile, zero, half = np.int64(task), zeros(LANES), np.empty((36, LANES), float32)
        image, top, left = _corner(first + tile, height, width)
        for block in range(blocks):
            for j in range(6):
                for i in range(6):
                    total = zero
                    for k in range(6):
                        y, x = top + k - 1, left + j - 1
                        if _BT[i, k] and 0 <= y < height and 0 <= x < width:
                            at = ((image * height + y) * width + x) * blocks + block
                            total = add_scaled(total, _BT[i, k], load(maps, at, zero))
                    store(half, 6 * i + j, total)
            for i in range(6):
                for j in range(6):
                    total = zero
                    for k in range(6):
                        total = add_scaled(total, _BT[j, k], load(half, 6 * i + k, zero))
                    store(tiles, ((6 * i + j) * count + tile) * blocks + block, total)


@kernel
def _collect(first: int, tiles: ndarray, bias: ndarray, maps: ndarray) -> None:
    """A^T m A, plus the bias: tiles [36, count, C] -> maps [B, h, w, C]."""
    (_, height, width, channels), count = maps.shape, tiles.shape[1]
    blocks = channels // LANES
    for task in numba.prange(count):
        tile, zero, half = np.int64(task), zeros(LANES), np.empty((24, LANES), float32)
        image, top, left = _corner(first + tile, height, width)
        for block in range(blocks):
            for j in range(6):
                for i in range(4):
                    total = zero
                    for k in range(6):
                        at = ((6 * k + j) * count + tile) * blocks + block
                        total = add_scaled(total, _AT[i, k], load(tiles, at, zero))
                    store(half, 6 * i + j, total)
            for i in range(min(4, height - top)):
                for j in range(min(4, width - left)):
                    total = load(bias, block, zero)
                    for k in range(6):
                        total = add_scaled(total, _AT[j, k], load(half, 6 * i + k, zero))
                    store(
                        maps,
                        ((image * height + top + i) * width + left + j) * blocks + block,
                        total,
                    )


@torch.no_grad()
def winograd(maps: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """`F.conv2d(maps, weight, bias, padding=1)`, channels last. Channels come in sixteens."""
    (images, inputs, height, width), outputs = maps.shape, len(weight)
    if weight.shape[1:] != (inputs, 3, 3) or inputs % LANES or outputs % LANES:
        raise ValueError(f"cannot convolve {list(maps.shape)} with {list(weight.shape)}")
    filters = (_GG @ weight.reshape(-1, 9).T).view(36, outputs, inputs).mT
    source, result = (
        maps.permute(0, 2, 3, 1).contiguous(),
        maps.new_empty(images, height, width, outputs),
    )
    count = images * ((height + 3) // 4) * ((width + 3) // 4)
    for first in range(0, count, TILES_PER_PASS):
        tiles = maps.new_empty(36, min(TILES_PER_PASS, count - first), inputs)
        launch(_spread, first, source, tiles)
        launch(
            _collect,
            first,
            tiles @ filters,
            maps.new_zeros(outputs) if bias is None else bias,
            result,
        )
    return result.permute(0, 3, 1, 2)
