"""A2D-Sentences (Gavrilyuk et al. 2018): three to five labelled frames in each clip."""

import csv
from collections import defaultdict
from collections.abc import Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from vos_d2.data.annotations import Size
from vos_d2.data.masks import MaskSequence, Rle, encode_mask
from vos_d2.data.tables import read_table, read_text
from vos_d2.data.video import VideoFile
from vos_d2.errors import UserError, expect_format, map_survivably

from .records import Expression, VideoRecord, make_record

SPLIT_COLUMN, SPLIT_FLAGS = 8, {"train": "0", "test": "1"}


@dataclass(frozen=True)
class InstanceMasks:
    files: dict[int, Path]  # by frame
    ids: list[int]
    length: int

    def read(self, size: Size, needed: Container[int] | None = None) -> list[MaskSequence]:
        tracks: dict[int, list[Rle | None]] = {i: [None] * self.length for i in self.ids}
        for t, path in self.files.items():
            if needed is not None and t not in needed:
                continue
            with _opened(path) as file:
                masks = np.array(file["reMask"], ndmin=3).swapaxes(1, 2)  # stored width first
                if masks.shape[1:] != size:
                    raise UserError(
                        f"The masks in {path} are {masks.shape[1:]} in height and width, but the "
                        f"frames are {size}. Use the clips in Release/clips320H."
                    )
                for i, mask in reversed(list(zip(_instances(file), masks, strict=False))):
                    tracks[i][t] = encode_mask(mask > 0) if mask.any() else None
        return [MaskSequence(track, size) for track in tracks.values()]


def load_a2d(folder: Path, split: str) -> list[VideoRecord]:
    texts, listing = folder / "text_annotations", folder / "Release/videoset.csv"
    with expect_format(listing, "A2D"):
        rows = [row for row in csv.reader(read_text(listing).splitlines()) if row]
        wanted = {row[0] for row in rows if row[SPLIT_COLUMN].strip() == SPLIT_FLAGS[split]}
    wanted -= set(read_text(texts / "a2d_missed_videos.txt").split())
    sentences = defaultdict(list)
    for row in read_table(texts / "a2d_annotation.txt", ["video_id", "instance_id", "query"]):
        if row["video_id"] in wanted and row["instance_id"].isdecimal():  # one is "1 (copy)"
            sentences[row["video_id"]].append((int(row["instance_id"]), row["query"]))
    records = map_survivably(lambda name: _record(folder, name, sentences[name]), sentences)
    return [record for record in records if record["expressions"]]


def _record(folder: Path, name: str, sentences: list[tuple[int, str]]) -> VideoRecord:
    clips = [folder / "Release" / clips / f"{name}.mp4" for clips in ("clips320H", "CLIPS320")]
    frames = VideoFile.open(next(filter(Path.exists, clips), clips[0]))
    masks = folder / "text_annotations/a2d_annotation_with_instances" / name
    files = {int(path.stem) - 1: path for path in sorted(masks.glob("[0-9]*.h5"))}
    if not files or max(files) >= len(frames):
        raise UserError(f"{masks} needs .h5 files numbered between 1 and {len(frames)}.")
    shown = {}
    for t, path in files.items():
        with _opened(path) as file:
            shown[t] = _instances(file)
    ids = sorted({i for each in shown.values() for i in each})
    expressions = [
        Expression(
            str(number), text, (ids.index(i),), "", tuple(t for t in shown if i not in shown[t])
        )
        for number, (i, text) in enumerate(sentences)
        if i in ids
    ]
    annotation = InstanceMasks(files, ids, len(frames))
    return make_record(name, frames, annotation, expressions, "best", list(files), list(files))


def _instances(file: h5py.File) -> list[int]:
    return [int(i) for i in np.ravel(file["instance"])]


@contextmanager
def _opened(path: Path) -> Iterator[h5py.File]:
    try:
        with h5py.File(path) as file:
            yield file
    except (OSError, KeyError) as error:
        raise UserError(f"Cannot read the masks in {path}. Download it again.") from error
