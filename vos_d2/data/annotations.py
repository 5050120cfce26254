"""A video's true masks, as datasets store them."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from ..errors import UserError
from .masks import MaskSequence, Rle


class Annotation(Protocol):
    def read(self, size: tuple[int, int]) -> list[MaskSequence]:
        """Each object's masks, for frames of this (height, width)."""


@dataclass(frozen=True)
class RleAnnotation:
    video: Path
    tracks: list[list[Rle | None]]

    def read(self, size: tuple[int, int]) -> list[MaskSequence]:
        sizes = {tuple(code["size"]) for track in self.tracks for code in track if code}
        if other := sizes - {size}:
            raise UserError(
                f"The frames in {self.video} are {size} in height and width, but its masks are "
                f"{other.pop()}. Use the frames at the size at which they were labelled."
            )
        return [MaskSequence(track, size) for track in self.tracks]


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. See docs/datasets.md.") from error
    except ValueError as error:
        raise UserError(
            f"{path} is not valid JSON ({error}). Mend it or download it again."
        ) from error
