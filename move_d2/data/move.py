"""Folders in MOVE's layout, which `motions` shares."""

import logging
from collections import defaultdict
from pathlib import Path
from typing import Any

from vos_d2.data.annotations import RleAnnotation, read_json
from vos_d2.data.masks import compact_code
from vos_d2.data.video import FrameFiles
from vos_d2.errors import UserError, expect_format, map_survivably

from .records import FewShotDataset, Performance, Video

OVERLAPPING, NON_OVERLAPPING = "action_groups.json", "challenging_group.json"

logger = logging.getLogger("vos_d2.data")  # the name that commands print


def load_move(folder: Path, groups: str | None = OVERLAPPING) -> FewShotDataset:
    paths = sorted((folder / "annotations").glob("[!.]*.json"))
    if not paths:
        raise UserError(
            f"There is no .json file in {folder / 'annotations'}. See docs/datasets.md."
        )
    videos = map_survivably(_video, paths)
    reversals = folder / "reversals.json"
    return FewShotDataset(
        videos,
        _folds(folder / groups) if groups else [],
        reversals=read_json(reversals) if reversals.exists() else {},
    )


def _folds(path: Path) -> list[list[str]]:
    try:
        return [[str(action) for action in group["actions"]] for group in read_json(path)]
    except (KeyError, TypeError) as error:
        raise UserError(
            f'{path} is not a list of folds like {{"actions": [...]}}. See docs/datasets.md.'
        ) from error


def _video(path: Path) -> Video:
    with expect_format(path, "MOVE"):
        return _parse(path.parents[1] / "frames" / path.stem, path, read_json(path))


def _parse(folder: Path, path: Path, annotation: dict[str, Any]) -> Video:
    frames = FrameFiles.in_folder(folder)
    tracks, actions = [], defaultdict(list)
    for actor, entry in enumerate(annotation["objects"]):
        if len(entry["masks"]) != len(frames):
            raise UserError(
                f"{path} has {len(entry['masks'])} masks for object {actor}, but {folder} has "
                f"{len(frames)} frames. Give one mask or null for each frame."
            )
        tracks.append([compact_code(code) for code in entry["masks"]])
        for action in entry.get("actions") or ():
            first, last = action.get("start_frame"), action.get("end_frame")
            stop = len(frames) if last is None else min(int(last) + 1, len(frames))
            shown = [t for t in range(max(0, int(first or 0)), stop) if tracks[-1][t]]
            if shown:
                category = str(entry.get("category"))
                actions[str(action["action"])].append(Performance(actor, category, shown))
            else:
                logger.warning(
                    f"{path}: the mask of object {actor} is empty throughout its action "
                    f"{action['action']}, so it is not used as an example of that."
                )
    source = str(annotation.get("source", folder.name))
    return Video(folder.name, source, frames, RleAnnotation(folder, tracks), dict(actions))
