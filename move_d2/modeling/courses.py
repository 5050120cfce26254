"""A region's history on a clock from 0 to 1, so that clips of any length can be compared."""

import torch
from torch import Tensor

COURSE_STEPS = 16
TIME_BLUR = 0.1  # of a clip's length: how far apart two moments may be and still be compared
PATH_WIDTH = 6


def resample(values: Tensor, times: Tensor, areas: Tensor) -> Tensor:
    """[V, R, T, C] at times [V, T] -> [V, R, S, C], from the frames with an area [V, R, T]."""
    steps = torch.linspace(0, 1, COURSE_STEPS, device=times.device)
    nearness = -0.5 * ((steps[:, None] - times[:, None, None]) / TIME_BLUR) ** 2
    visibility = (areas[:, :, None].clamp(max=1) + 1e-4).log()
    return (nearness + visibility).softmax(-1) @ values


def mask_path(masks: Tensor, times: Tensor) -> Tensor:
    """[V, R, S, PATH_WIDTH] of masks [V, R, T, h, w]: how their centre and size change.

    Three offsets from the clip's mean, then their rates. A typical motion gives values near 1.
    """
    areas = masks.sum((-2, -1))
    x, y = (
        (profile * torch.arange(profile.shape[-1], device=masks.device)).sum(-1)
        / areas.clamp(min=1e-3)
        for profile in (masks.sum(-2), masks.sum(-1))
    )
    unit = min(masks.shape[-2:]) / 6
    with torch.autocast(masks.device.type, enabled=False):  # small changes of large values
        path = resample(torch.stack([x / unit, y / unit, 4 * areas.log1p()], -1), times, areas)
    [rates] = torch.gradient(path, spacing=4 / COURSE_STEPS, dim=-2)
    return torch.cat([path - path.mean(-2, keepdim=True), rates], -1)
