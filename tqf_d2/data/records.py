"""What every reader returns: one record per video, with all of its expressions."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypedDict

from vos_d2.data.masks import MaskSequence, union
from vos_d2.data.video import Frames
from vos_d2.errors import UserError


@dataclass(frozen=True)
class Expression:
    name: str
    text: str
    objects: tuple[int, ...]  # indices into the video's objects: none, one or several
    kind: str = ""  # expressions of one kind also get a score of their own


class Annotation(Protocol):
    def read(self, size: tuple[int, int]) -> list[MaskSequence]:
        """Each object's masks, for frames of this (height, width)."""


class VideoRecord(TypedDict):
    video_id: str
    frames: Frames
    annotation: Annotation
    expressions: list[Expression]
    ranked_frames: list[int]  # on these, the benchmark scores every candidate's mask


def referred_masks(record: VideoRecord, size: tuple[int, int]) -> list[MaskSequence]:
    """For each expression, the union of its objects."""
    objects = record["annotation"].read(size)
    return [
        union([objects[index] for index in expression.objects], len(record["frames"]), size)
        for expression in record["expressions"]
    ]


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. See docs/datasets.md.") from error
    except ValueError as error:
        raise UserError(
            f"{path} is not valid JSON ({error}). Mend it or download it again."
        ) from error
