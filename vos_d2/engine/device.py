"""Say so when a GPU is present but will not be used. Also runs as a script, after set-up."""

import ctypes
import platform
import shutil
import subprocess
import sys

import torch

from ..errors import UserError

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


def check_device(device: str) -> None:
    if device.startswith("cuda"):
        if not torch.cuda.is_available():
            raise UserError(f"MODEL.DEVICE is {device}, but PyTorch sees no GPU. Set it to cpu.")
    elif torch.cuda.is_available():
        _shout(f"MODEL.DEVICE is {device}. Set it to cuda.")
    elif _driver_lists_a_gpu():
        _shout(
            "PyTorch cannot reach it. Check the driver and CUDA_VISIBLE_DEVICES."
            if torch.version.cuda
            else "This PyTorch was built without CUDA. See docs/install.md."
        )


def keep_freed_memory(all_of_it: bool = False) -> None:
    """glibc hands freed maps back to the system, and faulting them in again can double a step."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_THRESHOLD, 32 * 2**20)  # the most that it allows
        mallopt(M_TRIM_THRESHOLD, -1 if all_of_it else 2**30)


def _driver_lists_a_gpu() -> bool:
    program = shutil.which("nvidia-smi")
    return (
        program is not None
        and b"GPU" in subprocess.run([program, "-L"], capture_output=True).stdout
    )


def _shout(cause: str) -> None:
    rule = "!" * 80
    print(rule, "AN NVIDIA GPU IS PRESENT BUT NOT USED.", cause, rule, sep="\n", file=sys.stderr)


if __name__ == "__main__":
    check_device("cuda" if torch.cuda.is_available() else "cpu")
