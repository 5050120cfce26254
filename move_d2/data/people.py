"""The scenes composed from JHMDB, as few-shot datasets."""

from pathlib import Path
from typing import Any

from vos_d2.data.annotations import RleAnnotation, read_json
from vos_d2.data.people.sentences import PHRASES
from vos_d2.data.video import FrameFiles

from .jhmdb import action_folds
from .records import FewShotDataset, Performance, Video, repeated_actions


def load_people(folder: Path) -> FewShotDataset:
    tracks = read_json(folder / "mask_dict.json")
    listing = read_json(folder / "meta_expressions.json")["videos"]
    videos = [_video(folder / "JPEGImages" / n, scene, tracks) for n, scene in listing.items()]
    usable = repeated_actions(videos)  # a small split has only one film of some
    folds = [[action for action in fold if action in usable] for fold in action_folds(PHRASES)]
    return FewShotDataset(videos, folds)


def _video(folder: Path, scene: dict[str, Any], tracks: dict[str, Any]) -> Video:
    people = scene["people"]
    own = [tracks[str(person["anno_id"])] for person in people]
    actions = {
        person["action"]: [Performance(actor, "person", shown, person["source"])]
        for actor, person in enumerate(people)
        if (shown := [t for t, code in enumerate(own[actor]) if code])
    }
    frames = FrameFiles(folder, tuple(f"{name}.jpg" for name in scene["frames"]))
    return Video(folder.name, people[0]["source"], frames, RleAnnotation(folder, own), actions)
