"""From a clip and its masks to a support example."""

from collections.abc import Hashable
from uuid import uuid4

import numpy as np
import torch

from vos_d2.data.augmentation import resize
from vos_d2.data.fitted import fit_frames
from vos_d2.data.masks import MaskSequence
from vos_d2.data.video import VideoLike

from ..modeling.inputs import Example
from .marks import Marks, open_example
from .sampling import clip_times, support_frames
from .spreading import spread


def make_example(
    frames: torch.Tensor, masks: MaskSequence, times: np.ndarray, key: Hashable
) -> Example:
    """frames: at the network's size. masks: of those frames, at any size."""
    fitted = frames.shape[-2], frames.shape[-1]
    shares = np.stack([resize(mask.astype(np.float32), fitted) for mask in masks])
    return Example(frames, torch.from_numpy(shares), torch.from_numpy(times), key)


def read_example(
    clip: VideoLike, marks: Marks, length: int, sides: tuple[int, int], device: torch.device
) -> Example:
    """A user's. The motion lasts from the first mask that is not empty to the last."""
    frames, masks = open_example(clip, marks)
    if not isinstance(masks, MaskSequence):
        masks = spread(masks, frames, length, device)
    active = [t for t, code in enumerate(masks.codes) if code]
    indices = support_frames(active, length)
    fitted, _ = fit_frames(frames.read(indices), sides)
    return make_example(fitted, masks.on(indices), clip_times(indices, active), uuid4())
