"""YouTube-VIS 2019 as a few-shot benchmark (Chen et al. 2021). Its classes are kinds of object."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from vos_d2.data.annotations import RleAnnotation, read_json
from vos_d2.data.masks import compact_code
from vos_d2.data.video import FrameFiles
from vos_d2.errors import UserError, expect_format, map_survivably

from .records import FewShotDataset, Performance, Video

FOLDS = 4


def load_youtube_vis(folder: Path) -> FewShotDataset:
    path = folder / "train.json"
    listing = read_json(path)
    with expect_format(path, "YouTube-VIS"):
        names = {category["id"]: category["name"] for category in listing["categories"]}
        objects = defaultdict(list)
        for entry in listing["annotations"]:
            objects[entry["video_id"]].append(entry)
        videos = map_survivably(
            lambda video: _video(folder, video, objects[video["id"]], names), listing["videos"]
        )
        folds = [[names[i] for i in sorted(names) if (i - 1) % FOLDS == f] for f in range(FOLDS)]
    return FewShotDataset(videos, folds, benchmark="DANet")


def _video(
    folder: Path, video: dict[str, Any], objects: list[dict[str, Any]], names: dict[int, str]
) -> Video:
    frames = FrameFiles(folder / "JPEGImages", tuple(video["file_names"]))
    name = Path(frames.names[0]).parent.name
    tracks, actions = [], defaultdict(list)
    for actor, entry in enumerate(objects):
        if len(entry["segmentations"]) != len(frames):
            raise UserError(
                f"train.json has {len(entry['segmentations'])} masks for an object of {name}, "
                f"which has {len(frames)} frames. Give one mask or null for each frame."
            )
        tracks.append([compact_code(code) for code in entry["segmentations"]])
        if shown := [t for t, code in enumerate(tracks[-1]) if code]:
            category = names[entry["category_id"]]
            actions[category].append(Performance(actor, category, shown))
    return Video(name, name, frames, RleAnnotation(frames.folder / name, tracks), dict(actions))
