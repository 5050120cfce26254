"""JHMDB-Sentences: one person and one sentence per clip, scored on a fixed list of frames."""

from collections import defaultdict
from pathlib import Path, PurePosixPath

from vos_d2.data.annotations import read_json
from vos_d2.data.jhmdb import SAMPLE_LIST, clip_frames, clip_masks, read_splits
from vos_d2.errors import UserError

from .records import Expression, VideoRecord, make_record


def load_jhmdb(folder: Path, split: str | None = None) -> list[VideoRecord]:
    """The clips of the sample list, which also holds their sentences; or one split of them."""
    listed, samples = read_json(folder / SAMPLE_LIST), defaultdict(list)
    try:
        for video_id, frame, _, length, text in listed:
            path = PurePosixPath(frame)
            samples[video_id, path.parts[-3], int(length), text].append(int(path.stem) - 1)
    except (ValueError, TypeError, IndexError) as error:
        raise UserError(
            f"{folder / SAMPLE_LIST} is not a list of [video, frame, masks, length, sentence]. "
            "See docs/datasets.md."
        ) from error
    splits = read_splits(folder, {key[0] for key in samples}) if split else {}
    return [
        make_record(
            video_id,
            clip_frames(folder, action, video_id, length),
            clip_masks(folder, action, video_id),
            [Expression("0", text, (0,))],
            "best",
            ranked_frames=sorted(frames),
        )
        for (video_id, action, length, text), frames in samples.items()
        if splits.get(video_id) == split
    ]
