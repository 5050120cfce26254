"""Draw a scene."""

import math
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image

from .scene import COLOURS, Look, Scene

SPRITE = 64  # pixels across an object's own picture
SPRITE_RADIUS = 22  # of a circle in it; the other shapes cover about the same area
OUTLINES = {  # the distance of each corner from the centre, in radii, and the first one's angle
    "circle": ([1.0] * 48, 0),
    "square": ([1.27] * 4, 45),
    "triangle": ([1.4] * 3, -90),
    "star": ([1.35, 0.68] * 5, -90),
}


def render(
    scene: Scene, size: tuple[int, int], plain: bool, rng: Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Frames, uint8 [T, height, width, 3], and visible parts, bool [actors, T, height, width]."""
    length, unit = len(scene.actors[0].path), min(size)
    frames = _background(length, size, plain, rng)
    owner = np.full((length, *size), -1, np.int8)
    for index, actor in enumerate(scene.actors):
        sprite = _sprite(actor.look, plain)
        for frame, owners, (x, y, scale) in zip(frames, owner, actor.path, strict=True):
            zoom = actor.look.radius * scale * unit / SPRITE_RADIUS
            left, top = np.array([x, y]) * unit - 0.5 - zoom * (SPRITE - 1) / 2
            layer = cv2.warpAffine(sprite, np.array([[zoom, 0, left], [0, zoom, top]]), size[::-1])
            drawn = np.nonzero(layer[..., 3])
            alpha = layer[drawn][:, 3:] / 255
            frame[drawn] = alpha * layer[drawn][:, :3] + (1 - alpha) * frame[drawn] + 0.5
            owners[layer[..., 3] > 127] = index
    if scene.pillar:
        centre, half_width = np.array(scene.pillar) * unit
        columns = slice(max(0, round(centre - half_width)), round(centre + half_width))
        frames[:, :, columns], owner[:, :, columns] = rng.integers(40, 200), -1
    return frames, owner == np.arange(len(scene.actors))[:, None, None, None]


def save_frames(frames: np.ndarray, folder: Path) -> list[str]:
    """Write JPEG files, and return their names without the suffix."""
    names = [f"{t:05d}" for t in range(len(frames))]
    folder.mkdir(parents=True)
    for name, frame in zip(names, frames, strict=True):
        Image.fromarray(frame).save(folder / f"{name}.jpg", quality=92, subsampling=0)
    return names


def _noise(rng: Generator, cells: tuple[int, ...], size: tuple[int, int]) -> np.ndarray:
    coarse = rng.standard_normal(cells, np.float32)
    return np.atleast_3d(cv2.resize(coarse, size[::-1], interpolation=cv2.INTER_CUBIC))


def _background(length: int, size: tuple[int, int], plain: bool, rng: Generator) -> np.ndarray:
    if plain:
        shade = rng.choice([0, 255, rng.integers(256), rng.integers(256)])
        return np.full((length, *size, 3), shade, np.uint8)
    margin = min(size) // 6
    canvas_size = size[0] + 2 * margin, size[1] + 2 * margin
    canvas = rng.uniform(50, 190) + _noise(rng, (5, 6, 3), canvas_size) * rng.uniform(3, 12)
    canvas += _noise(rng, (int(rng.integers(12, 40)),) * 2, canvas_size) * rng.uniform(6, 22)
    canvas = canvas.clip(0, 255).astype(np.uint8)
    centre, drift = np.array(canvas_size[::-1]) / 2, rng.uniform(-margin, margin, 2)
    centres = centre + np.linspace(-1, 1, length)[:, None] * drift
    return np.stack([cv2.getRectSubPix(canvas, size[::-1], tuple(c)) for c in centres])


def _sprite(look: Look, plain: bool) -> np.ndarray:
    """RGBA [SPRITE, SPRITE, 4]. Twins get the very same picture."""
    rng = np.random.default_rng(look.seed)
    radii, first_angle = OUTLINES[look.shape]
    angles = np.linspace(0, 2 * math.pi, len(radii), endpoint=False)
    angles += math.radians(first_angle + rng.uniform(-15, 15))
    corners = (
        SPRITE_RADIUS * np.array(radii)[:, None] * np.stack([np.cos(angles), np.sin(angles)], 1)
    )
    alpha = np.zeros((SPRITE, SPRITE), np.uint8)
    fixed_point = np.round((corners + (SPRITE - 1) / 2) * 16).astype(np.int32)
    cv2.fillPoly(alpha, [fixed_point], (255,), cv2.LINE_AA, shift=4)

    colour = np.array(COLOURS[look.colour]) + rng.uniform(-1, 1, 3) * (35 if plain else 20)
    shading = 1 + _noise(rng, (int(rng.integers(5, 12)),) * 2, (SPRITE, SPRITE)) * (
        0 if plain else 0.12
    )
    return np.dstack([(colour * shading).clip(0, 255).astype(np.uint8), alpha])
