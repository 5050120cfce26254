"""Write the generated videos in MeViS's on-disk layout."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ..masks import MaskSequence
from ..root import generated_folder
from .render import render, save_frames
from .scene import motion_scene, relation_scene
from .sentences import Sentence, describe

RELATION_SHARE = 0.35


@dataclass(frozen=True)
class Split:
    seed: int
    scenes: int
    sizes: tuple[tuple[int, int], ...] = ((96, 128),)
    frames: int = 12
    plain_share: float = 0.0  # of the scenes have no texture
    reversals: bool = True  # also holds each motion scene played backwards


SPLITS = {
    "train": Split(
        0, 4000, ((96, 128),) * 5 + ((96, 96), (96, 160), (96, 170)), 10, 0.15, reversals=False
    ),
    "mini": Split(1, 150, frames=10, reversals=False),
    "val": Split(2, 60),
    "test": Split(3, 200),
    "plain": Split(4, 100, plain_share=1.0),
    "long": Split(5, 100, ((180, 320), (240, 320)), frames=40),
    "short": Split(6, 100, ((128, 128), (72, 100)), frames=5),
}


def ensure_split(name: str) -> Path:
    """The folder of one of SPLITS, generated now if it is not there."""
    return generated_folder(f"shapes/{name}", partial(write_split, SPLITS[name]))


def write_split(split: Split, folder: Path) -> None:
    videos = {}
    tracks: dict[str, object] = {}
    for index in tqdm(range(split.scenes), f"Generating shapes/{folder.stem}", mininterval=2):
        for name, frames, masks, sentences in _videos(split, index):
            names = save_frames(frames, folder / "JPEGImages" / name)
            expressions = {
                str(number): {
                    "exp": sentence.text,
                    "obj_id": sentence.targets,
                    "anno_id": [len(tracks) + target for target in sentence.targets],
                    "kind": sentence.kind,
                }
                for number, sentence in enumerate(sentences)
            }
            videos[name] = {"frames": names, "expressions": expressions}
            for track in masks:
                tracks[str(len(tracks))] = MaskSequence.from_masks(track, track.shape[1:]).codes
    (folder / "mask_dict.json").write_text(json.dumps(tracks))
    (folder / "meta_expressions.json").write_text(json.dumps({"videos": videos}))


def _videos(
    split: Split, index: int
) -> Iterator[tuple[str, np.ndarray, np.ndarray, list[Sentence]]]:
    rng = np.random.default_rng([split.seed, index])
    size = split.sizes[rng.integers(len(split.sizes))]
    make_scene = relation_scene if rng.random() < RELATION_SHARE else motion_scene
    scene = make_scene(rng, split.frames, np.array(size[::-1]) / min(size))
    frames, masks = render(scene, size, rng.random() < split.plain_share, rng)
    wording = int(rng.integers(2**31))
    yield f"{index:05d}", frames, masks, describe(scene, wording)
    if split.reversals and not scene.relations:
        backwards = describe(scene.backwards(), wording)
        yield f"{index:05d}_reversed", frames[::-1], masks[:, ::-1], backwards
