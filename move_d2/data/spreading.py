"""From a click or a box on one frame to masks over the clip, by SAM 2.1 (Ravi et al. 2024)."""

import os
from functools import lru_cache
from typing import Any

import numpy as np
import torch

from vos_d2.data.masks import MaskSequence, Rle
from vos_d2.data.video import Frames
from vos_d2.errors import UserError
from vos_d2.modeling.hub import from_hub
from vos_d2.modeling.precision import autocast

from .marks import Box, Click
from .sampling import even_frames

SAM = "facebook/sam2.1-hiera-tiny"
SAM_VARIABLE = "VOS_SAM"  # another hub name, or a folder


@torch.no_grad()
def spread(mark: Click | Box, frames: Frames, count: int, device: torch.device) -> MaskSequence:
    """Masks on the marked frame and `count` others, evenly spaced. The rest stay empty."""
    indices = sorted({mark.frame, *even_frames(range(len(frames)), count, 0.5)})
    images = np.stack(list(frames.read(indices)))
    start, size = indices.index(mark.frame), (images.shape[1], images.shape[2])
    processor, model = _load(os.environ.get(SAM_VARIABLE, SAM), device)
    session = processor.init_video_session(video=images, inference_device=device)
    prompt: dict[str, Any]
    if isinstance(mark, Click):
        prompt = {"input_points": [[[[mark.x, mark.y]]]], "input_labels": [[[1]]]}
    else:
        prompt = {"input_boxes": [[[mark.left, mark.top, mark.right, mark.bottom]]]}
    processor.add_inputs_to_inference_session(session, start, 1, **prompt)

    codes: list[Rle | None] = [None] * len(frames)
    with autocast(device, "auto"):
        for backwards in (False, True):
            for output in model.propagate_in_video_iterator(session, start, reverse=backwards):
                [masks] = processor.post_process_masks([output.pred_masks.float()], [size])
                found = MaskSequence.from_masks(masks[0].cpu().numpy(), size)
                [codes[indices[output.frame_idx]]] = found.codes
    if not any(codes):
        raise UserError(f"SAM 2.1 finds no object at {mark}. Mark another place or frame.")
    return MaskSequence(codes, size)


@lru_cache(maxsize=1)
def _load(name: str, device: torch.device) -> tuple[Any, Any]:
    from transformers import Sam2VideoModel, Sam2VideoProcessor

    return from_hub(Sam2VideoProcessor, name), from_hub(Sam2VideoModel, name).to(device).eval()
