"""Write a split, in MeViS's layout."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count, islice
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from numpy.random import Generator
from tqdm import tqdm

from .. import jhmdb
from ..annotations import read_json
from ..masks import MaskSequence
from ..root import downloaded_folder, generated_folder
from ..shapes.render import save_frames
from . import scenes
from .scenes import Person, Scene
from .sentences import own_sentences, plain_sentences

DEV_EVERY = 7  # of the sources of `train`, for making choices
PAIRS_PER_CLIP = 2  # in training
MOST_COVERED = 0.25  # of a person, by one that is pasted in


@dataclass(frozen=True)
class PeopleSplit:
    part: str  # fit or dev, which make up JHMDB's train; or val
    kind: str  # singles, pairs, or the mixture that is trained on
    control: Callable[[Scene], Scene] | None = None
    frames: int = 8


@dataclass(frozen=True)
class Clip:
    folder: Path
    name: str
    action: str
    source: str
    sentence: str

    def scene(self, steps: int, offset: float = 0.5) -> Scene:
        puppet = jhmdb.clip_masks(self.folder, self.action, self.name)
        length = puppet.length()
        indices = [int((step + offset) * length / steps) for step in range(steps)]
        video = jhmdb.clip_frames(self.folder, self.action, self.name, length)
        frames = np.stack(list(video.read(indices)))
        masks = np.asarray(puppet.read(frames.shape[1:3])[0].on(indices))
        return Scene(frames, [Person(self.action, self.source, self.sentence, masks)])


CONTROLS = {"": None, "_still": scenes.still, "_background": scenes.without_people}
PEOPLE_SPLITS = {"jhmdb_mixed_train": PeopleSplit("fit", "mixed", frames=4)} | {
    f"jhmdb_{kind}_{part}{suffix}": PeopleSplit(part, kind, control)
    for kind in ("singles", "pairs")
    for part in ("dev", "val")
    for suffix, control in CONTROLS.items()
}


def ensure_people_split(name: str) -> Path:
    def write(folder: Path) -> None:
        write_people_split(PEOPLE_SPLITS[name], downloaded_folder(*jhmdb.FOLDER_NAMES), folder)

    return generated_folder(f"jhmdb_composed/{name}", write)


def write_people_split(split: PeopleSplit, source: Path, folder: Path) -> None:
    clips, listing, tracks = list_clips(source, split.part), {}, list[Any]()
    for number, clip in enumerate(tqdm(clips, f"Composing {folder.stem}", mininterval=2)):
        rng = np.random.default_rng([0, number])
        for variant, scene in enumerate(_scenes(split, clip, clips, rng)):
            scene, name = (
                split.control(scene) if split.control else scene,
                f"{number:04d}_{variant}",
            )
            others = [c for c in clips if all(c.action != p.action for p in scene.people)]
            absent = [others[n] for n in rng.integers(len(others), size=1 + (split.part == "fit"))]
            sentences = own_sentences(
                [p.sentence for p in scene.people], [c.sentence for c in absent]
            )
            sentences += plain_sentences(scene.people, rng) if split.part == "fit" else []
            listing[name] = {
                "frames": save_frames(scene.frames, folder / "JPEGImages" / name),
                "expressions": {
                    n: {"exp": text, "anno_id": [len(tracks) + index for index in people]}
                    for n, (text, people) in enumerate(sentences)
                },
                "people": [
                    {"action": person.action, "source": person.source, "anno_id": len(tracks) + n}
                    for n, person in enumerate(scene.people)
                ],
            }
            size = scene.frames.shape[1], scene.frames.shape[2]
            tracks += [MaskSequence.from_masks(p.masks, size).codes for p in scene.people]
    (folder / "mask_dict.json").write_text(json.dumps(dict(enumerate(tracks))))
    (folder / "meta_expressions.json").write_text(json.dumps({"videos": listing}))


def list_clips(folder: Path, part: str) -> list[Clip]:
    listed = {
        name: (PurePosixPath(frame).parts[-3], text.strip())
        for name, frame, _, _, text in read_json(folder / jhmdb.SAMPLE_LIST)
    }
    splits = jhmdb.read_splits(folder, set(listed))
    clips = [
        Clip(folder, name, action, jhmdb.source_of(action, name), text)
        for name, (action, text) in sorted(listed.items())
        if splits[name] == ("val" if part == "val" else "train")
    ]
    dev = set(sorted({clip.source for clip in clips})[::DEV_EVERY])
    return [clip for clip in clips if part == "val" or (clip.source in dev) == (part == "dev")]


def _scenes(split: PeopleSplit, clip: Clip, clips: list[Clip], rng: Generator) -> Iterator[Scene]:
    others = [c for c in clips if c.action != clip.action and c.source != clip.source]
    partners = (others[rng.integers(len(others))] for _ in count())
    if split.kind == "singles":
        yield clip.scene(split.frames)
    elif split.kind == "pairs":
        pair = [each.scene(split.frames) for each in (clip, next(partners))]
        yield scenes.side_by_side(*pair[:: rng.choice([-1, 1])])
    else:
        yield from _mixture(partial(_varied, split.frames, rng), clip, partners, rng)


def _mixture(
    varied: Callable[[Clip], Scene], clip: Clip, partners: Iterator[Clip], rng: Generator
) -> Iterator[Scene]:
    """The clip alone, beside another, and pasted over one; all at its own size."""
    yield (alone := varied(clip))
    width = alone.frames.shape[2]
    for _ in range(PAIRS_PER_CLIP):
        cut = round(width * rng.uniform(0.4, 0.6))
        left, right = [varied(clip), varied(next(partners))][:: rng.choice([-1, 1])]
        yield scenes.side_by_side(
            scenes.narrowed(left, cut, rng), scenes.narrowed(right, width - cut, rng)
        )
    front = varied(clip)
    for back in map(varied, islice(partners, 4)):
        behind = back.people[0].masks
        if (behind & front.people[0].masks).sum() < MOST_COVERED * behind.sum():
            yield scenes.pasted(front, back)
            return


def _varied(frames: int, rng: Generator, clip: Clip) -> Scene:
    scene = scenes.zoomed(clip.scene(frames, rng.random()), rng.uniform(0.75, 1.25), rng)
    if rng.random() < 0.5 or re.search("left|right", clip.sentence.lower()):
        return scene
    return scene.map(lambda part: part[:, :, ::-1])
