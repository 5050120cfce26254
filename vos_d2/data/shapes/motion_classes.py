"""The 48 classes of `motions`, in four folds that each hold their own time reversals.

A class's name starts with where it is heading, so relatives by name are the easiest to confuse.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator

from .scene import trace

HEADINGS = ("right", "down", "left", "up")  # each a quarter turn clockwise from the last
FOLDS = 4

Tracer = Callable[[Generator, int], np.ndarray]  # gives [frames, 3]: x, y and scale


@dataclass(frozen=True)
class MotionClass:
    fold: int
    reversal: str  # the class that it becomes when played backwards
    trace: Tracer


def _path(rng: Generator, place: np.ndarray, quarter_turns: float) -> np.ndarray:
    """Turn places (x + iy) that head right."""
    place = place * np.exp(1j * (quarter_turns * math.pi / 2 + rng.uniform(-0.15, 0.15)))
    return np.stack([place.real, place.imag, np.ones(len(place))], 1)


def _straight(quarter_turns: float, rng: Generator, frames: int) -> np.ndarray:
    return _path(rng, np.linspace(0, rng.uniform(0.35, 0.6), frames), quarter_turns)


def _two_legs(
    quarter_turns: int, first: complex, second: complex, rng: Generator, frames: int
) -> np.ndarray:
    corners = np.cumsum([0, first, second]) * rng.uniform(0.22, 0.36)
    place = np.interp(np.linspace(0, 1, frames), [0, rng.uniform(0.43, 0.57), 1], corners)
    return _path(rng, place, quarter_turns)


def _arc(quarter_turns: int, rng: Generator, frames: int) -> np.ndarray:
    angles = -math.pi / 2 + np.linspace(-0.5, 0.5, frames) * math.pi * rng.uniform(0.9, 1.1)
    return _path(rng, rng.uniform(0.16, 0.25) * np.exp(1j * angles), quarter_turns)


def _growing(quarter_turns: int, rng: Generator, frames: int) -> np.ndarray:
    places, scales = _straight(quarter_turns, rng, frames), trace(rng, "grow", frames)
    return np.hstack([places[:, :2], scales[:, 2:]])


def _list_classes() -> dict[str, MotionClass]:
    classes = {}

    def add(fold: int, name: str, reversal: str, tracer: Tracer) -> None:
        classes[reversal] = MotionClass(fold % FOLDS, name, lambda *args: tracer(*args)[::-1])
        classes[name] = MotionClass(fold % FOLDS, reversal, tracer)

    add(0, "right-straight", "left-straight", partial(_straight, 0))
    add(1, "down-straight", "up-straight", partial(_straight, 1))
    add(2, "right-falling", "left-rising", partial(_straight, 0.5))
    add(3, "right-rising", "left-falling", partial(_straight, -0.5))
    add(2, "around-clockwise", "around-anticlockwise", lambda rng, n: trace(rng, "clockwise", n))
    add(3, "nowhere-growing", "nowhere-shrinking", lambda rng, n: trace(rng, "grow", n))
    for turns in range(4):  # the offsets mix the headings within each fold
        on, aside, back, other = (HEADINGS[(turns + more) % 4] for more in range(4))
        add(turns, f"{on}-then_{aside}", f"{other}-then_{back}", partial(_two_legs, turns, 1, 1j))
        add(turns + 1, f"{on}-after_rest", f"{back}-then_rest", partial(_two_legs, turns, 0, 1))
        add(turns + 2, f"{on}-growing", f"{back}-shrinking", partial(_growing, turns))
        add(turns + 3, f"{on}-arching_{other}", f"{back}-arching_{other}", partial(_arc, turns))
        add(turns % 2, f"{on}-and_back", f"{on}-and_back", partial(_two_legs, turns, 1, -1))
    return dict(sorted(classes.items()))


CLASSES = _list_classes()
