"""Mask logits that wait on disk until the end of a long video decides which are wanted."""

import tempfile
import zlib
from contextlib import AbstractContextManager
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

STEPS = 8  # to one logit, in a byte


@dataclass(frozen=True)
class Spilled:
    offset: int
    length: int
    shape: tuple[int, ...]


class LogitStore(AbstractContextManager["LogitStore"]):
    def __init__(self) -> None:
        self.file = tempfile.TemporaryFile()  # noqa: SIM115 (closed on exit)

    def __exit__(self, *_: object) -> None:
        self.file.close()

    def put(self, logits: Tensor) -> Spilled:
        """logits: [T, h, w]."""
        data = b""
        if (positive := logits > 0).any():
            # Cells that touch no positive one cannot change a mask, and compress away.
            near = F.pad(positive, (1, 1, 1, 1))
            near = near[:, :-2] | near[:, 1:-1] | near[:, 2:]
            near = near[..., :-2] | near[..., 1:-1] | near[..., 2:]
            codes = (logits.float() * STEPS).floor().clamp(-128, 127).where(near, -128)
            data = zlib.compress(codes.to(torch.int8).cpu().contiguous().numpy(), 1)
        offset = self.file.seek(0, 2)
        return Spilled(offset, self.file.write(data), tuple(logits.shape))

    def get(self, spilled: Spilled) -> Tensor:
        if not spilled.length:
            return torch.tensor(-128 / STEPS).expand(spilled.shape)
        self.file.seek(spilled.offset)
        codes = np.frombuffer(zlib.decompress(self.file.read(spilled.length)), np.int8)
        return torch.from_numpy((codes + np.float32(0.5)) / STEPS).view(spilled.shape)
