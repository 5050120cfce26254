"""A frozen model's features of each frame, kept on disk for every epoch, process and run."""

import hashlib
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from .hub import fingerprint

SPARE_BYTES = 2**30  # of the disk, which the store never takes


@dataclass
class FrozenFeatures:
    """Files are named by the frame's content, so none can be stale."""

    folder: Path | None  # None: nothing is kept
    most_bytes: float
    used_bytes: int | None = field(default=None, init=False)

    @classmethod
    def from_config(cls, cfg: Any, model: nn.Module) -> "FrozenFeatures":
        options = cfg.FEATURE_STORE
        folder = Path(options.DIR, fingerprint(model.state_dict())[:16]) if options.DIR else None
        return cls(folder and folder.expanduser(), options.GIGABYTES * 2**30)

    def __call__(self, encode: Callable[[Tensor], Tensor], images: Tensor) -> Tensor:
        """[B, C, h, w]. They pass through float16 either way, so keeping them changes nothing."""
        if not self.folder:
            return encode(images).half().float()
        precision = str(torch.is_autocast_enabled(images.device.type))
        paths = [self.folder / _name(image, precision) for image in images.cpu()]
        found = {path: maps for path in paths if (maps := _read(path)) is not None}
        if missing := {path: n for n, path in enumerate(paths) if path not in found}:
            made = encode(images[list(missing.values())]).half().permute(0, 2, 3, 1).cpu()
            for path, maps in zip(missing, made.numpy(), strict=True):
                found[path] = maps
                self._keep(path, maps)
        stacked = torch.from_numpy(np.stack([found[path] for path in paths]))
        return stacked.to(images.device).float().permute(0, 3, 1, 2)

    def _keep(self, path: Path, maps: np.ndarray) -> None:
        with suppress(OSError):  # it only saves time
            path.parent.mkdir(parents=True, exist_ok=True)
            if self.used_bytes is None:
                self.used_bytes = sum(file.stat().st_size for file in path.parent.glob("*.npy"))
            if (
                self.used_bytes < self.most_bytes
                and shutil.disk_usage(path.parent).free > SPARE_BYTES
            ):
                partial = path.with_suffix(f".{os.getpid()}.npy")
                np.save(partial, maps)
                partial.replace(path)
                self.used_bytes += maps.nbytes


def _name(image: Tensor, precision: str) -> str:
    digest = hashlib.sha256(f"{precision} {image.shape}".encode())
    digest.update(image.permute(1, 2, 0).contiguous().numpy())
    return f"{digest.hexdigest()[:32]}.npy"


def _read(path: Path) -> np.ndarray | None:
    try:
        return np.load(path)
    except (OSError, ValueError, EOFError):
        return None
