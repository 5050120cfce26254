"""The masks that a label names, from a folder of PNGs or a YouTube-VIS file."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from ...errors import UserError, expect_format
from ..annotations import RleAnnotation, Size, read_json
from ..masks import Rle, compact_code, encode_mask
from ..pngs import mask_files, read_labels
from ..video import Frames
from .labels import Label

Track = dict[int, Rle | None]  # by labelled frame
ANY_OBJECT = ""


class TrackReader:
    def __init__(self) -> None:
        self._listing = lru_cache(maxsize=4)(_read_listing)

    def __call__(self, label: Label, frames: Frames, size: Size) -> dict[str, Track]:
        """By object."""
        assert label.masks is not None
        read = self._from_json if label.masks.suffix.lower() == ".json" else _from_pngs
        tracks = read(label.masks, label, frames, size)
        for name in label.objects or tracks or [ANY_OBJECT]:
            if not any(tracks.get(name, {}).values()):
                raise UserError(f"{label.masks} shows no object {name} of {label.video}.")
        return tracks

    def _from_json(self, path: Path, label: Label, frames: Frames, size: Size) -> dict[str, Track]:
        with expect_format(path, "YouTube-VIS"):
            videos = self._listing(path)
            entries = videos.get(label.video.name) or videos.get(label.video.stem) or []
            if len(entries) != 1:
                raise UserError(f"{path} lists {len(entries)} videos called {label.video.stem}.")
            [(names, objects)] = entries
            indices, tracks = match_frames(names, frames, path), {}
            for entry in objects:
                codes = [compact_code(code, size) for code in entry["segmentations"]]
                if str(entry["id"]) in label.objects or (not label.objects and any(codes)):
                    RleAnnotation(label.video, [codes]).read(size)
                    tracks[str(entry["id"])] = dict(zip(indices, codes, strict=True))
            return tracks


def _read_listing(path: Path) -> dict[str, list[tuple[list[str], list[Any]]]]:
    listing, objects, videos = read_json(path), defaultdict(list), defaultdict(list)
    for entry in listing["annotations"]:
        objects[entry["video_id"]].append(entry)
    for video in listing["videos"]:
        files = [PurePosixPath(name.replace("\\", "/")) for name in video["file_names"]]
        videos[files[0].parent.name].append(([file.stem for file in files], objects[video["id"]]))
    return videos


def _from_pngs(path: Path, label: Label, frames: Frames, size: Size) -> dict[str, Track]:
    files = mask_files(path)
    values = {name: name and _value(name, path) for name in label.objects or [ANY_OBJECT]}
    tracks: dict[str, Track] = {name: {} for name in values}
    for t, file in zip(match_frames([f.stem for f in files], frames, path), files, strict=True):
        labels = read_labels(file, size)
        for name, value in values.items():
            mask = labels != 0 if name == ANY_OBJECT else labels == np.int64(value)
            tracks[name][t] = encode_mask(mask) if mask.any() else None
    return tracks


def _value(name: str, path: Path) -> int:
    if re.fullmatch("#[0-9a-f]{6}", name):
        return int.from_bytes(bytes.fromhex(name[1:]), "little")
    if not re.fullmatch("[0-9]{1,9}", name):
        raise UserError(f"The object '{name}' in {path} is no number, nor a colour like #ff0000.")
    return int(name)


def match_frames(stems: Sequence[str], frames: Frames, source: Path) -> list[int]:
    """Each mask's frame: in order if every frame has one, or else by the number in its name."""
    if len(stems) == len(frames):
        return list(range(len(frames)))
    numbered = {_number(stem): t for t, stem in enumerate(frames.stems())}
    indices = [numbered.get(_number(stem), -1) for stem in stems]
    if -1 in indices or len(set(indices)) < len(indices) or len(numbered) < len(frames):
        raise UserError(
            f"{source} has {len(stems)} masks for {len(frames)} frames, and their names do not say "
            "which. Number each like its frame; a video file's frames count from 0."
        )
    return indices


def _number(stem: str) -> int | str:
    numbers = re.findall("[0-9]+", stem)
    return int(numbers[-1]) if numbers else stem
