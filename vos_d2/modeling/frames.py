"""From frames to a backbone's input."""

import math
from collections.abc import Iterable, Iterator, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

MASK_STRIDE = 4
COARSEST_STRIDE = 32
TEMPORAL_WINDOW = 8  # frames that a video backbone sees together
CACHED_PIXELS = 2**19


def pad_frames(frames: Tensor) -> Tensor:
    """Extend [..., height, width] to the right and downwards, to a whole number of cells."""
    height, width = frames.shape[-2:]
    return F.pad(frames, (0, -width % COARSEST_STRIDE, 0, -height % COARSEST_STRIDE))


class Normalizer(nn.Module):
    mean: Tensor
    std: Tensor

    def __init__(self, mean: Sequence[float], std: Sequence[float]) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor(mean).view(3, 1, 1), False)
        self.register_buffer("std", torch.tensor(std).view(3, 1, 1), False)

    def forward(self, frames: Tensor) -> Tensor:
        """uint8 RGB [T, 3, height, width] -> padded floats, channels last."""
        images = pad_frames((frames - self.mean) / self.std)
        return images.contiguous(memory_format=torch.channels_last)


def stack_frames(frames: Sequence[Tensor]) -> Tensor:
    """Channels last, as frames are decoded and as the backbone takes them."""
    return torch.stack([frame.permute(1, 2, 0) for frame in frames]).permute(0, 3, 1, 2)


def cut_windows(frames: Iterable[Tensor], window: int) -> Iterator[tuple[Tensor, bool]]:
    """Runs of at most `window` frames (0: all), and whether each is the last.

    The last two share out what is left, since a few frames alone would show little motion.
    """
    waiting: list[Tensor] = []
    for frame in frames:
        waiting.append(frame)
        if window and len(waiting) > window + window // 2:
            yield stack_frames(waiting[:window]), False
            del waiting[:window]
    if 0 < window < len(waiting):
        half = min(window, TEMPORAL_WINDOW * math.ceil(len(waiting) / 2 / TEMPORAL_WINDOW))
        yield stack_frames(waiting[:half]), False
        del waiting[:half]
    yield stack_frames(waiting), True


def frames_at_once(frames: Tensor) -> int:
    """How many of [T, 3, height, width] to encode together: on a CPU, what fits its cache."""
    fitting = max(1, CACHED_PIXELS // frames[0, 0].numel())
    return fitting if frames.is_cpu else len(frames)


def mixes_frames(backbone: nn.Module) -> bool:
    """By looking across time, or through batch statistics."""
    kinds = nn.Conv3d, nn.BatchNorm2d, nn.SyncBatchNorm
    return any(isinstance(layer, kinds) for layer in backbone.modules())


def join_parts(parts: Iterable[Iterable[Tensor]]) -> list[Tensor]:
    """Each part has the same maps, of further frames."""
    return [maps[0] if len(maps) == 1 else torch.cat(maps) for maps in zip(*parts, strict=True)]
