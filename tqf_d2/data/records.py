"""What every reader returns: one record per video, with all of its expressions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypedDict

from vos_d2.data.annotations import Annotation
from vos_d2.data.masks import MaskSequence, union
from vos_d2.data.video import Frames

# How candidates become masks: all that pass the threshold, or the best one, or the best one with
# each pixel going to only one of the expressions of a kind.
Answer = Literal["all", "best", "exclusive"]


@dataclass(frozen=True)
class Expression:
    name: str
    text: str
    objects: tuple[int, ...]  # indices into the video's objects: none, one or several
    kind: str = ""  # expressions of one kind also get a score of their own
    unscored_frames: tuple[int, ...] = ()  # ranked frames that are no sample of this expression


class VideoRecord(TypedDict):
    video_id: str
    frames: Frames
    annotation: Annotation | None  # None where a benchmark withholds its masks
    expressions: list[Expression]
    labelled_frames: Sequence[int]  # the others are neither trained on nor scored
    ranked_frames: Sequence[int]  # on these, the benchmark scores every candidate's mask
    answer: Answer


def make_record(
    video_id: str,
    frames: Frames,
    annotation: Annotation | None,
    expressions: list[Expression],
    answer: Answer,
    labelled_frames: Sequence[int] = (),
    ranked_frames: Sequence[int] = (),
) -> VideoRecord:
    return VideoRecord(
        video_id=video_id,
        frames=frames,
        annotation=annotation,
        expressions=expressions,
        labelled_frames=labelled_frames or range(len(frames)),
        ranked_frames=ranked_frames,
        answer=answer,
    )


def referred_masks(record: VideoRecord, size: tuple[int, int]) -> list[MaskSequence]:
    """For each expression, the union of its objects."""
    assert record["annotation"] is not None
    objects = record["annotation"].read(size)
    return [
        union([objects[index] for index in expression.objects], len(record["frames"]), size)
        for expression in record["expressions"]
    ]
