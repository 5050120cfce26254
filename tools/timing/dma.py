"""DMA's episodes, with random weights."""

from typing import Any

import numpy as np
import torch

from move_d2.modeling.inputs import Example
from vos_d2.engine.device import keep_freed_memory

from .inputs import Shape, moving_blob, panning_frames, require
from .race import Work

SUPPORT_FRAMES, VIDEOS = 5, 10


def _model(precision: str, megabytes: int | None) -> Any:
    from move_d2.trainer import DMATrainer

    keep_freed_memory()
    settings = f"MODEL.DEVICE cpu MODEL.BACKBONE.WEIGHTS '' TEST.PRECISION {precision}"
    settings += " MODEL.DMA.TEST.THRESHOLD 0"  # or an untrained model would have nothing to draw
    settings += "" if megabytes is None else f" MODEL.DMA.TEST.CACHE_MEGABYTES {megabytes}"
    model = DMATrainer.build_model(DMATrainer.load_config("dma_R50", settings.split())).eval()
    model([_episode(panning_frames((2, 128, 128)), [_example((2, 128, 128), None)], None)])
    return model


def _example(shape: Shape, key: int | None) -> Example:
    shape = (min(SUPPORT_FRAMES, shape[0]), shape[1], shape[2])
    masks = torch.from_numpy(moving_blob(shape)).float()
    return Example(panning_frames(shape), masks, torch.linspace(0, 1, shape[0]), key)


def _episode(frames: torch.Tensor, examples: list[Example], key: str | None) -> dict[str, Any]:
    return {"frames": frames, "ways": [[e] for e in examples], "size": frames.shape[2:], "key": key}


def episode(shape: Shape, precision: str, once_per_way: bool) -> Work:
    require("cpu", precision)
    model, frames = _model(precision, 0), panning_frames(shape)
    examples = [_example(shape, None) for _ in range(5)]
    groups = [[example] for example in examples] if once_per_way else [examples]
    return lambda: model([_episode(frames, group, None) for group in groups])


def episodes(shape: Shape, count: int, megabytes: int | None) -> Work:
    """In the order of their queries, as evaluation takes them. Each timing starts with no cache."""
    model, rng = _model("auto", megabytes), np.random.default_rng(0)
    videos = [(panning_frames(shape), _example(shape, key)) for key in range(VIDEOS)]
    drawn = sorted(rng.choice(VIDEOS, 3, replace=False).tolist() for _ in range(count))
    batch = [_episode(videos[q][0], [videos[s][1] for s in ways], str(q)) for q, *ways in drawn]
    return lambda: model.eval()(batch)
