"""Put JHMDB's people beside each other, or over other clips."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

GREY = 114


@dataclass(frozen=True)
class Person:
    action: str
    source: str  # the film that the clip was cut from
    sentence: str
    masks: np.ndarray  # bool [T, height, width]


@dataclass(frozen=True)
class Scene:
    frames: np.ndarray  # [T, height, width, 3]
    people: list[Person]

    def map(self, function: Callable[[np.ndarray], np.ndarray]) -> "Scene":
        """function: of frames and of masks alike."""
        people = [replace(person, masks=function(person.masks)) for person in self.people]
        return Scene(function(self.frames), people)


def side_by_side(left: Scene, right: Scene) -> Scene:
    before, after = left.frames.shape[2], right.frames.shape[2]
    people = [
        replace(person, masks=np.pad(person.masks, ((0, 0), (0, 0), padding)))
        for scene, padding in ((left, (0, after)), (right, (before, 0)))
        for person in scene.people
    ]
    return Scene(np.concatenate([left.frames, right.frames], 2), people)


def narrowed(scene: Scene, width: int, rng: Generator) -> Scene:
    """A strip that holds as much of the person as any does."""
    inside = np.convolve(scene.people[0].masks.sum((0, 1)), np.ones(width, int), "valid")
    start = rng.choice(np.flatnonzero(inside >= 0.97 * inside.max()))
    return scene.map(lambda clip: clip[:, :, start : start + width])


def zoomed(scene: Scene, factor: float, rng: Generator) -> Scene:
    """At the same size: cut out around the person, or with the frame's edge drawn outwards."""
    height, width = scene.frames.shape[1:3]
    centre = np.argwhere(scene.people[0].masks.any(0)).mean(0)[::-1]
    spare = (1 - factor) * np.array([width, height])
    shift = spare * (centre / [width, height] if factor > 1 else rng.random(2))
    matrix = np.column_stack([factor * np.eye(2), shift])

    def warp(clip: np.ndarray) -> np.ndarray:
        border = cv2.BORDER_CONSTANT if clip.dtype == bool else cv2.BORDER_REPLICATE
        images = clip.view(np.uint8)
        moved = [cv2.warpAffine(x, matrix, (width, height), borderMode=border) for x in images]
        return np.stack(moved).view(clip.dtype)

    return scene.map(warp)


def pasted(front: Scene, back: Scene) -> Scene:
    """The first scene's person, cut out, in front of the second scene."""
    [person] = front.people
    alpha = np.stack([cv2.GaussianBlur(m.astype(np.float32), (5, 5), 0) for m in person.masks])
    frames = back.frames + alpha[..., None] * (front.frames.astype(np.float32) - back.frames)
    behind = [replace(other, masks=other.masks & ~person.masks) for other in back.people]
    return Scene(frames.round().astype(np.uint8), [*behind, person])


def still(scene: Scene) -> Scene:
    """The middle frame, repeated."""
    return scene.map(lambda clip: clip[[len(clip) // 2] * len(clip)])


def without_people(scene: Scene) -> Scene:
    """Each person's box is grey. The masks stay as they are."""
    frames = scene.frames.copy()
    for person in scene.people:
        for frame, mask in zip(frames, person.masks, strict=True):
            left, top, width, height = cv2.boundingRect(mask.astype(np.uint8, order="C"))
            frame[top : top + height, left : left + width] = GREY
    return Scene(frames, scene.people)
