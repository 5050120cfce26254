"""JHMDB-Sentences: one person and one sentence per clip, scored on a fixed list of frames."""

import csv
from collections import defaultdict
from pathlib import Path, PurePosixPath

from vos_d2.data.annotations import read_json
from vos_d2.data.jhmdb import clip_frames, clip_masks
from vos_d2.errors import UserError

from .records import Expression, VideoRecord

SAMPLE_LIST = "jhmdb_sentences_samples_metadata.json"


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
    splits = _read_splits(folder / "splits.csv", {key[0] for key in samples}) if split else {}
    return [
        VideoRecord(
            video_id=video_id,
            frames=clip_frames(folder, action, video_id, length),
            annotation=clip_masks(folder, action, video_id),
            expressions=[Expression("0", text, (0,))],
            ranked_frames=sorted(frames),
        )
        for (video_id, action, length, text), frames in samples.items()
        if splits.get(video_id) == split
    ]


def _read_splits(path: Path, video_ids: set[str]) -> dict[str, str]:
    """Video to split, from a table with `video_id` and `split` among its columns."""
    try:
        lines = path.read_text("utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise UserError(
            f"Cannot read {path} as UTF-8 text. The train and val splits need it (see "
            "docs/datasets.md); jhmdb_sentences, the whole benchmark, does not."
        ) from error
    for start, line in enumerate(lines):  # there may be a title above the header
        delimiter = max(",;\t|", key=line.count)
        rows = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
        header = [cell.strip().lower().replace(" ", "_") for cell in next(rows)]
        if {"video_id", "split"} <= set(header):
            break
    else:
        raise UserError(f"{path} needs a header row with the columns video_id and split.")

    splits: dict[str, str] = {}
    for row in rows:
        cells = dict(zip(header, map(str.strip, row), strict=False))
        video_id, split = cells.get("video_id", ""), cells.get("split", "").lower()
        if video_id in video_ids and splits.setdefault(video_id, split) != split:
            raise UserError(f"{path} puts {video_id} in two splits. Keep one row for it.")
    for video_id in sorted(video_ids):
        if splits.get(video_id) not in ("train", "val", "unused"):
            raise UserError(
                f"{path} gives {splits.get(video_id) or 'no split'} for {video_id}. "
                "Give every clip a row that says train, val or unused."
            )
    return splits
