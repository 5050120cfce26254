"""JHMDB's files: one person's mask on every frame of a short clip."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.io import loadmat, whosmat
from scipy.io.matlab import MatReadError

from ..errors import UserError
from .masks import MaskSequence
from .video import FrameFiles, Frames, VideoFile

FOLDER_NAMES = ("jhmdb_sentences", "jhmdb")


@dataclass(frozen=True)
class PuppetMask:
    path: Path

    def length(self) -> int:
        with self._reading():
            shape = {name: shape for name, shape, _ in whosmat(self.path)}["part_mask"]
        return shape[2] if len(shape) > 2 else 1

    def read(self, size: tuple[int, int]) -> list[MaskSequence]:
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
