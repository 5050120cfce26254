"""Write `motions`, the generated few-shot dataset, in MOVE's on-disk layout."""

import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator
from tqdm import tqdm

from ..masks import MaskSequence
from ..root import generated_folder
from .motion_classes import CLASSES, FOLDS
from .render import render, save_frames
from .scene import COLOURS, SHAPES, Actor, Look, Scene, mostly_visible, pick, place

REVERSAL_SHARE = 0.35  # of the distractors do the first object's motion backwards
TWIN_SHARE = 0.25  # look exactly like it


@dataclass(frozen=True)
class MotionSplit:
    seed: int
    videos_per_class: int
    size: tuple[int, int] = (96, 128)
    frames: int = 12


MOTION_SPLITS = {
    "train": MotionSplit(10, 80),
    "val": MotionSplit(11, 6),
    "test": MotionSplit(14, 20),
    "long": MotionSplit(13, 6, (180, 320), 40),
}


def ensure_motion_split(name: str) -> Path:
    return generated_folder(f"motions/{name}", partial(write_motion_split, MOTION_SPLITS[name]))


def write_motion_split(split: MotionSplit, folder: Path) -> None:
    (folder / "annotations").mkdir(parents=True)
    motions = list(CLASSES) * split.videos_per_class
    for index, motion in enumerate(
        tqdm(motions, f"Generating motions/{folder.stem}", mininterval=2)
    ):
        rng = np.random.default_rng([split.seed, index])
        extent = np.array(split.size[::-1]) / min(split.size)
        scene = _scene(rng, motion, split.frames, extent)
        frames, masks = render(scene, split.size, rng.random() < 0.1, rng)
        save_frames(frames, folder / "frames" / f"{index:05d}")
        objects = [
            {
                "category": f"{actor.look.colour} {actor.look.shape}",
                "masks": MaskSequence.from_masks(track, split.size).codes,
                "actions": [
                    {"action": actor.motion, "start_frame": 0, "end_frame": len(track) - 1}
                ],
            }
            for actor, track in zip(scene.actors, masks, strict=True)
        ]
        annotation = json.dumps({"length": split.frames, "objects": objects})
        (folder / "annotations" / f"{index:05d}.json").write_text(annotation)
    groups = [{"actions": _fold_classes(fold)} for fold in range(FOLDS)]
    (folder / "action_groups.json").write_text(json.dumps(groups, indent=1))
    reversals = {name: motion.reversal for name, motion in CLASSES.items()}
    (folder / "reversals.json").write_text(json.dumps(reversals, indent=1))


def _fold_classes(fold: int) -> list[str]:
    return [name for name, motion in CLASSES.items() if motion.fold == fold]


def _random_look(rng: Generator) -> Look:
    colour, shape = pick(rng, list(COLOURS)), pick(rng, SHAPES)
    return Look(colour, shape, rng.uniform(0.095, 0.135), int(rng.integers(2**31)))


def _scene(rng: Generator, motion: str, frames: int, extent: np.ndarray) -> Scene:
    """An object that does the motion, one that does not, and at times a third that does any.

    All are of one fold, so that no training video shows a held-out class.
    """
    fold, reversal = _fold_classes(CLASSES[motion].fold), CLASSES[motion].reversal
    other = pick(rng, [name for name in fold if name != motion])
    if reversal != motion and rng.random() < REVERSAL_SHARE:
        other = reversal
    look = _random_look(rng)
    cast = [(look, motion), (look if rng.random() < TWIN_SHARE else _random_look(rng), other)]
    if rng.random() < 0.4:
        cast.append((_random_look(rng), pick(rng, fold)))

    while True:
        actors: list[Actor] = []
        for look, name in cast:
            path = CLASSES[name].trace(rng, frames)
            actor = Actor(look, name, path + place(rng, path, 1.1 * look.radius, extent))
            if mostly_visible(actor, actors, None, extent):
                actors.append(actor)
        if len(actors) == len(cast):
            return Scene(tuple(actors[index] for index in rng.permutation(len(actors))))
