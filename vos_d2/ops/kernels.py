"""Compiling and launching Numba kernels beside PyTorch."""

from collections.abc import Callable

import numba
import torch
from torch import Tensor

# Share PyTorch's OpenMP threads: a second pool would compete with them while they spin.
numba.config.THREADING_LAYER_PRIORITY = ["omp", "tbb", "workqueue"]

# Enough to vectorise sums, without assuming that every number is finite.
kernel = numba.njit(parallel=True, cache=True, fastmath={"reassoc", "contract"})


def launch(function: Callable[..., None], setting: object, *tensors: Tensor) -> None:
    """The tensors go in as contiguous float32 arrays, so outputs must be such already."""
    threads = torch.get_num_threads()
    numba.set_num_threads(min(threads, numba.config.NUMBA_NUM_THREADS))
    if torch.get_num_threads() != threads:  # starting Numba's pool resets OpenMP's count
        torch.set_num_threads(threads)
    function(setting, *(tensor.detach().float().contiguous().numpy() for tensor in tensors))
