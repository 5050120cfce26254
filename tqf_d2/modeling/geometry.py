"""Where masks are and how they move. Lengths are fractions of the frame's shorter side."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

from vos_d2.modeling.layers import pixel_centres

MOTION_CUES = 9
STEPS_PER_CLIP = 8


@dataclass(frozen=True)
class Layout:
    boxes: Tensor  # [S, T, N, 4]: centroid x, y, then width and height
    overlaps: Tensor  # [S, T, N, N]: the IoU of every two masks


@torch.no_grad()
def coarse_masks(mask_embeddings: Tensor, pixels: Tensor) -> Tensor:
    """[S, T, N, h, w], from 0 to 1: soft at an object's edge, and exactly zero away from it."""
    return F.hardsigmoid(torch.einsum("stnc,tchw->stnhw", mask_embeddings, pixels).float())


def measure_masks(masks: Tensor) -> Layout:
    """Sizes come from second moments, which a few stray pixels disturb less than a tight box."""
    height, width = masks.shape[-2:]
    pixel = 1 / min(height, width)
    points = pixel_centres(height, width, masks.device).flatten(0, 1)
    points = points * points.new_tensor([width * pixel, height * pixel])
    masks = masks.flatten(-2).contiguous()
    with torch.autocast(masks.device.type, enabled=False):
        areas = masks.sum(-1, keepdim=True).clamp(min=1e-3)
        centroids = masks @ points / areas
        variances = (masks @ points.square() / areas - centroids.square()).clamp(min=0)
        sizes = (12 * variances + pixel**2).sqrt()  # exact for a rectangle

        binary = masks.round()
        shared = binary @ binary.mT
        own = shared.diagonal(dim1=-2, dim2=-1)
        overlaps = shared / (own[..., None] + own[..., None, :] - shared).clamp(min=1)
    return Layout(torch.cat([centroids, sizes], -1), overlaps)


def relative_positions(layout: Layout, signed: bool) -> Tensor:
    """Eq. 9: [S, T, N, N, 3], from object i (rows) to object j (columns)."""
    centroids, sizes = layout.boxes[..., :2], layout.boxes[..., 2:]
    offsets = (centroids[..., None, :, :] - centroids[..., None, :]) / sizes[..., None, :]
    distances = offsets.abs().log1p()
    if signed:
        distances = distances * offsets.sign()
    return torch.cat([distances, layout.overlaps[..., None]], -1)


def motion_cues(paths: Tensor, seen: Tensor, times: Tensor) -> Tensor:
    """Describe paths [..., T, 3] of (x, y, log size) the same way at any frame rate.

    `seen` [..., T] weighs each position from 0 to 1, and `times` [T] runs from 0 to 1.
    Returns [..., T, MOTION_CUES]: velocity, offset from the mean, turning, time and `seen`.
    """
    frames = torch.arange(len(times), device=times.device)
    reach = max(1, round(len(times) / STEPS_PER_CLIP))  # dense neighbours would give only noise
    before, after = (frames - reach).clamp(min=0), (frames + reach).clamp(max=len(times) - 1)
    seen = seen[..., None]
    elapsed = (times[after] - times[before]).clamp(min=1e-3)[:, None]
    velocity = (paths[..., after, :] - paths[..., before, :]) / elapsed
    velocity = velocity * seen[..., after, :] * seen[..., before, :]
    mean = (paths * seen).sum(-2, keepdim=True) / seen.sum(-2, keepdim=True).clamp(min=1e-3)
    offset = (paths - mean) * seen
    turning = offset[..., :1] * velocity[..., 1:2] - offset[..., 1:2] * velocity[..., :1]
    # Each is scaled to about 1 for an object that crosses a third of the frame; asinh tames jumps.
    cues = torch.cat([4 * velocity, 8 * offset, 16 * turning], -1).asinh()
    return torch.cat([cues, (2 * times[:, None] - 1).expand_as(seen), seen], -1)
