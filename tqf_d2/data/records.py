"""What every reader returns: one record per video, with all of its expressions."""

from dataclasses import dataclass
from typing import TypedDict

from vos_d2.data.annotations import Annotation
from vos_d2.data.masks import MaskSequence, union
from vos_d2.data.video import Frames


@dataclass(frozen=True)
class Expression:
    name: str
    text: str
    objects: tuple[int, ...]  # indices into the video's objects: none, one or several
    kind: str = ""  # expressions of one kind also get a score of their own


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
