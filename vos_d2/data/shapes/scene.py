"""What is in a video and where it goes. The frame's shorter side is 1 long; y points down."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from numpy.random import Generator

COLOURS = {
    "red": (215, 40, 40),
    "green": (45, 175, 60),
    "blue": (45, 85, 225),
    "yellow": (235, 220, 45),
    "purple": (155, 55, 195),
    "orange": (240, 135, 30),
}
SHAPES = ("circle", "square", "triangle", "star")
DIRECTIONS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
_PAIRS = [("left", "right"), ("up", "down"), ("grow", "shrink"), ("clockwise", "anticlockwise")]
REVERSED = {"still": "still", **dict(_PAIRS), **{b: a for a, b in _PAIRS}}
MOTIONS = tuple(REVERSED)

MOST_COVERED = 0.3  # the share of its frames that an object may spend behind something
NEIGHBOUR_GAP = (2.4, 2.9)  # between the centres of neighbours, in radii
STRANGER_GAP = 1.45  # objects that are not neighbours are this many times further apart


@dataclass(frozen=True)
class Look:
    colour: str
    shape: str
    radius: float
    seed: int  # of its texture and tilt


@dataclass(frozen=True)
class Actor:
    look: Look
    motion: str | None  # None: a slight drift that no sentence describes
    path: np.ndarray  # [T, 3]: x, y and scale


@dataclass(frozen=True)
class Relation:
    """One actor stays directly beside another."""

    subject: int
    side: str  # a key of DIRECTIONS
    landmark: int


@dataclass(frozen=True)
class Scene:
    actors: tuple[Actor, ...]  # from back to front
    relations: tuple[Relation, ...] = ()
    pillar: tuple[float, float] | None = None  # centre and half-width of a bar in front

    def backwards(self) -> "Scene":
        actors = [Actor(a.look, a.motion and REVERSED[a.motion], a.path[::-1]) for a in self.actors]
        return replace(self, actors=tuple(actors))


def pick(rng: Generator, options: Sequence[str]) -> str:
    return options[int(rng.integers(len(options)))]


def distinct_looks(rng: Generator, count: int, radii: tuple[float, float]) -> list[Look]:
    """Others often share the first look's colour or its shape, so that both words matter."""
    looks: list[Look] = []
    while len(looks) < count:
        colour, shape = pick(rng, list(COLOURS)), pick(rng, SHAPES)
        if looks and (draw := rng.random()) < 0.6:
            colour, shape = (looks[0].colour, shape) if draw < 0.2 else (colour, looks[0].shape)
        if all((colour, shape) != (look.colour, look.shape) for look in looks):
            looks.append(Look(colour, shape, rng.uniform(*radii), int(rng.integers(2**31))))
    return looks


def trace(rng: Generator, motion: str, frames: int) -> np.ndarray:
    """[T, 3]: the motion's path around the origin."""
    time = np.linspace(-0.5, 0.5, frames)
    spots, scale = np.zeros(frames, complex), np.ones(frames)
    if motion in DIRECTIONS:
        heading = complex(*DIRECTIONS[motion]) * np.exp(1j * rng.uniform(-0.2, 0.2))
        spots = heading * time * rng.uniform(0.3, 0.9 if motion in ("left", "right") else 0.65)
    elif motion in ("clockwise", "anticlockwise"):
        turns = rng.uniform(0.65, 1) * (1 if motion == "clockwise" else -1)
        spots = rng.uniform(0.13, 0.22) * np.exp(2j * math.pi * (rng.random() + turns * time))
    elif motion in ("grow", "shrink"):
        scale = 1.05 * (rng.uniform(1.6, 2.1) ** (time if motion == "grow" else -time))
    return np.stack([spots.real, spots.imag, scale], 1)


def place(
    rng: Generator, path: np.ndarray, margin: float | np.ndarray, extent: np.ndarray
) -> np.ndarray:
    """A shift that keeps positions [..., 2] at least `margin` inside the frame, if they fit."""
    points = path.reshape(-1, path.shape[-1])[:, :2]
    low, high = margin - points.min(0), extent - margin - points.max(0)
    return np.append(low + rng.random(2) * (high - low), 0)


def motion_scene(rng: Generator, frames: int, extent: np.ndarray) -> Scene:
    """Twins that move in opposite ways, at times a third, and one or two other objects."""
    twin, *others = distinct_looks(rng, int(rng.integers(2, 4)), (0.095, 0.135))
    first = pick(rng, MOTIONS[1:])
    cast = [(twin, first), (twin, REVERSED[first])]
    if len(others) == 1 or rng.random() < 0.2:
        cast.append((twin, pick(rng, [first, "still", *MOTIONS])))
    cast += [(look, pick(rng, [first, *MOTIONS])) for look in others]
    cross = first in DIRECTIONS and rng.random() < 0.4
    pillar = None
    if rng.random() < 0.2:
        pillar = rng.uniform(0.2, 0.8) * extent[0], rng.uniform(0.03, 0.12)

    actors: list[Actor] = []
    for look, motion in cast:
        for _ in range(30):
            path = trace(rng, motion, frames)
            margin = np.full(2, 1.1 * look.radius)
            if motion in DIRECTIONS and rng.random() < 0.15:  # may enter late or leave early
                margin -= 2.6 * look.radius * np.abs(DIRECTIONS[motion])
            path += place(rng, path, margin, extent)
            if cross and len(actors) == 1:
                across = np.array(DIRECTIONS[first][::-1]) * rng.choice([-1, 1])
                meeting = actors[0].path[:, :2].mean(0) + across * rng.uniform(1, 2) * look.radius
                path[:, :2] += meeting - path[:, :2].mean(0)
            if mostly_visible(Actor(look, motion, path), actors, pillar, extent):
                actors.append(Actor(look, motion, path))
                break
        else:
            return motion_scene(rng, frames, extent)
    return Scene(tuple(actors[i] for i in rng.permutation(len(actors))), pillar=pillar)


def mostly_visible(
    actor: Actor, others: list[Actor], pillar: tuple[float, float] | None, extent: np.ndarray
) -> bool:
    centres, radii = actor.path[:, :2], actor.look.radius * actor.path[:, 2]
    covered = ((centres < 0) | (centres > extent)).any(1)
    if pillar:
        covered |= abs(centres[:, 0] - pillar[0]) < pillar[1] + radii / 3
    for other in others:
        distances = np.linalg.norm(centres - other.path[:, :2], axis=1)
        covered |= distances < 0.9 * (radii + other.look.radius * other.path[:, 2])
    return bool(covered.mean() <= MOST_COVERED)


def relation_scene(rng: Generator, frames: int, extent: np.ndarray) -> Scene:
    """Two twins, each on the same side of a different neighbour, and at times a third elsewhere.

    So neither a place in the frame nor the side alone gives the answer: only the named neighbour.
    """
    twin, *landmarks = distinct_looks(rng, 3, (0.085, 0.11))
    side = pick(rng, list(DIRECTIONS))
    sides = [[side], [side]]
    if rng.random() < 0.7:
        sides[0].append(pick(rng, [other for other in DIRECTIONS if other != side]))

    time = np.linspace(-0.5, 0.5, frames)[:, None]
    for _ in range(100):
        actors: list[Actor] = []
        relations = []
        for landmark, its_sides in zip(landmarks, sides, strict=True):
            path = np.hstack([time * rng.uniform(-0.1, 0.1, 2), np.ones_like(time)])
            group = [path]
            for direction in its_sides:
                gap = rng.uniform(*NEIGHBOUR_GAP) * (twin.radius + landmark.radius) / 2
                offset = np.array(DIRECTIONS[direction]) * gap + rng.uniform(-0.02, 0.02, 2)
                relations.append(Relation(len(actors) + len(group), direction, len(actors)))
                group.append(path + np.append(offset, 0))
            shift = place(rng, np.stack(group), twin.radius, extent)
            looks = [landmark] + [twin] * len(its_sides)
            actors += [Actor(a, None, p + shift) for a, p in zip(looks, group, strict=True)]
        if _unambiguous(actors, relations):
            return Scene(tuple(actors), tuple(relations))
    return relation_scene(rng, frames, extent)


def _unambiguous(actors: list[Actor], relations: list[Relation]) -> bool:
    """Only neighbours are close, and no other twin is on a landmark's named side."""

    def offsets(a: int, b: int) -> np.ndarray:
        return actors[a].path[:, :2] - actors[b].path[:, :2]

    def distance(a: int, b: int) -> float:
        return float(np.linalg.norm(offsets(a, b), axis=1).min())

    landmark_of = {r.landmark: r.landmark for r in relations}
    landmark_of |= {r.subject: r.landmark for r in relations}
    near = max(distance(r.subject, r.landmark) for r in relations)
    if any(
        distance(a, b) < STRANGER_GAP * near
        for a, b in combinations(landmark_of, 2)
        if landmark_of[a] != landmark_of[b]
    ):
        return False
    return not any(
        (offsets(other.subject, r.landmark) @ DIRECTIONS[r.side]).max()
        > 0.7 * distance(other.subject, r.landmark)
        for r in relations
        for other in relations
        if other.landmark != r.landmark
    )
