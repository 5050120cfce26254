"""A video's true masks, as datasets store them."""

import json
from collections.abc import Container, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from ..errors import UserError, survivable
from .masks import MaskSequence, Rle, is_intact
from .pngs import read_labels, read_masks, split_labels

Size = tuple[int, int]


class Annotation(Protocol):
    def read(self, size: Size, needed: Container[int] | None = None) -> list[MaskSequence]:
        """Each object's masks, for frames of this (height, width).

        Frames that are not among the `needed` may come back empty.
        """


@dataclass(frozen=True)
class RleAnnotation:
    video: Path
    tracks: list[list[Rle | None]]

    def read(self, size: Size, needed: Container[int] | None = None) -> list[MaskSequence]:
        tracks = [
            [code if needed is None or t in needed else None for t, code in enumerate(track)]
            for track in self.tracks
        ]
        codes = [(t, code) for track in tracks for t, code in enumerate(track) if code]
        with survivable():
            if broken := sorted({t for t, code in codes if not is_intact(code)}):
                raise UserError(
                    f"{self.video} has a broken run-length code on frames {broken}. "
                    "Mend its annotation, or download it again."
                )
        if other := {tuple(code.get("size", ())) for _, code in codes} - {size}:
            raise UserError(
                f"The frames in {self.video} are {size} in height and width, but its masks are "
                f"{other.pop()}. Use the frames at the size at which they were labelled."
            )
        return [MaskSequence(track, size) for track in tracks]


@dataclass(frozen=True)
class PaletteAnnotation:
    """One PNG a frame, whose values are the objects' ids."""

    folder: Path
    stems: Sequence[str]
    ids: Sequence[int]

    def read(self, size: Size, needed: Container[int] | None = None) -> list[MaskSequence]:
        maps = (
            read_labels(self.folder / f"{stem}.png", size)
            if needed is None or t in needed
            else None
            for t, stem in enumerate(self.stems)
        )
        return split_labels(maps, self.ids, size)


@dataclass(frozen=True)
class FolderAnnotation:
    """A folder of PNGs for each object."""

    folders: Sequence[Path]
    stems: Sequence[str]

    def read(self, size: Size, needed: Container[int] | None = None) -> list[MaskSequence]:
        names = [f"{stem}.png" for stem in self.stems]
        return [read_masks((folder / name for name in names), size) for folder in self.folders]


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. See docs/datasets.md.") from error
    except ValueError as error:
        raise UserError(
            f"{path} is not valid JSON ({error}). Mend it or download it again."
        ) from error
