"""JHMDB's files: one person's mask on every frame of a short clip."""

import re
from collections.abc import Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.io import loadmat, whosmat
from scipy.io.matlab import MatReadError

from ..errors import UserError
from .annotations import Size
from .masks import MaskSequence
from .tables import read_table
from .video import FrameFiles, Frames, VideoFile

FOLDER_NAMES = ("jhmdb_sentences", "jhmdb")
SAMPLE_LIST = "jhmdb_sentences_samples_metadata.json"
SOURCE_LETTERS = 12


@dataclass(frozen=True)
class PuppetMask:
    path: Path

    def length(self) -> int:
        with self._reading():
            shape = {name: shape for name, shape, _ in whosmat(self.path)}["part_mask"]
        return shape[2] if len(shape) > 2 else 1

    def read(self, size: Size, needed: Container[int] | None = None) -> list[MaskSequence]:
        with self._reading():
            masks = np.atleast_3d(loadmat(self.path)["part_mask"])
        if masks.shape[:2] != size:
            raise UserError(
                f"The masks in {self.path} are {masks.shape[:2]} in height and width, but the "
                f"frames are {size}. Use the frames at the size at which they were labelled."
            )
        return [MaskSequence.from_masks(np.moveaxis(masks > 0, 2, 0), size)]

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, KeyError, IndexError, MatReadError) as error:
            raise UserError(
                f"Cannot read the masks in {self.path}. Restore it from the dataset's download."
            ) from error


def clip_masks(folder: Path, action: str, video_id: str) -> PuppetMask:
    return PuppetMask(folder / "puppet_mask" / action / video_id / "puppet_mask.mat")


def clip_frames(folder: Path, action: str, video_id: str, length: int) -> Frames:
    if not (folder / "Rename_Images").is_dir():
        return VideoFile(folder / "videos" / action / f"{video_id}.mp4", length)
    names = tuple(f"{number:05d}.png" for number in range(1, length + 1))
    return FrameFiles(folder / "Rename_Images" / action / video_id, names)


def source_of(action: str, video_id: str) -> str:
    """A clip is named after its film, whose parts differ in numbers or in the title's end."""
    title = video_id.rpartition(f"_{action}_")[0] or video_id
    return re.sub("[^a-z]", "", title.lower())[:SOURCE_LETTERS] or title


def read_splits(folder: Path, video_ids: set[str]) -> dict[str, str]:
    """Video to split. The benchmark has none, so they come from the user's splits.csv."""
    path = folder / "splits.csv"
    splits: dict[str, str] = {}
    for row in read_table(path, ["video_id", "split"]):
        video_id, split = row["video_id"], row["split"].lower()
        if video_id in video_ids and splits.setdefault(video_id, split) != split:
            raise UserError(f"{path} puts {video_id} in two splits. Keep one row for it.")
    for video_id in sorted(video_ids):
        if splits.get(video_id) not in ("train", "val", "unused"):
            raise UserError(
                f"{path} gives {splits.get(video_id) or 'no split'} for {video_id}. "
                "Give every clip a row that says train, val or unused."
            )
    return splits
