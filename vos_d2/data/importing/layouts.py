"""Write sentences in MeViS's layout, and motions in MOVE's."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from PIL import Image
from tqdm import tqdm

from ...errors import UserError
from ..video import Frames, frame_size, open_video
from ..writing import staged
from .labels import Label, read_labels_table
from .tracks import Track, TrackReader

FILES = {
    "sentence": ["JPEGImages", "mask_dict.json", "meta_expressions.json"],
    "motion": ["frames", "annotations"],
}


@dataclass
class _Entry:
    """The labels of one video that were drawn on the same frames."""

    name: str
    source: str
    frames: Frames
    labelled: Sequence[int]
    tracks: dict[tuple[Path | None, str], Track] = field(default_factory=dict)
    labels: list[tuple[Label, list[int]]] = field(default_factory=list)  # with indices of tracks


def import_dataset(table: Path, folder: Path, overwrite: bool) -> dict[Path, int]:
    """Returns the folder of each split, and its number of labels."""
    kind, labels = read_labels_table(table)
    splits: dict[str, list[Label]] = defaultdict(list)
    homes: dict[Path, str] = {}
    for label in labels:
        splits[label.split].append(label)
        if homes.setdefault(label.video, label.split) != label.split:
            raise UserError(f"{label.video} is in two splits, so a score on it would mislead.")
    inputs = {table, *homes, *(label.masks for label in labels if label.masks)}
    write = _write_sentences if kind == "sentence" else _write_motions
    with staged(folder, FILES[kind] if "" in splits else [*splits], overwrite, inputs) as stage:
        for split, own in splits.items():
            write(stage / split, _entries(own))
    return {folder / split: len(own) for split, own in splits.items()}


def _entries(labels: list[Label]) -> Iterator[_Entry]:
    videos, read_tracks = defaultdict(list), TrackReader()
    for label in sorted(labels, key=lambda label: not label.masks):
        videos[label.video].append(label)
    for number, (path, own) in enumerate(tqdm(videos.items(), "Importing", disable=None)):
        frames, source = (
            open_video(path),
            f"{number:05d}_{re.sub(r'[^-_A-Za-z0-9]', '_', path.stem)[:60]}",
        )
        size, entries = frame_size(frames), dict[tuple[int, ...], _Entry]()
        for label in own:
            tracks = read_tracks(label, frames, size) if label.masks else {}
            # A sentence without a target joins any entry.
            labelled = tuple(next(iter([*tracks.values(), *entries, range(len(frames))])))
            name = f"{source}_{len(entries)}" if entries else source
            entry = entries.setdefault(labelled, _Entry(name, source, frames, labelled))
            entry.tracks |= {(label.masks, key): track for key, track in tracks.items()}
            entry.labels.append((label, [[*entry.tracks].index((label.masks, k)) for k in tracks]))
        yield from entries.values()


def _write_sentences(folder: Path, entries: Iterator[_Entry]) -> None:
    videos: dict[str, Any] = {}
    masks: list[Any] = []
    for entry in entries:
        every = range(len(entry.frames))
        stems = _write_frames(folder / "JPEGImages" / entry.name, entry.frames, every)
        videos[entry.name] = {
            "frames": stems,
            "labelled_frames": [stems[t] for t in entry.labelled],
            "expressions": {
                number: {"exp": label.text, "anno_id": [len(masks) + index for index in objects]}
                for number, (label, objects) in enumerate(entry.labels)
            },
        }
        masks += [[track.get(t) for t in every] for track in entry.tracks.values()]
    (folder / "mask_dict.json").write_text(json.dumps(dict(enumerate(masks))))
    (folder / "meta_expressions.json").write_text(json.dumps({"videos": videos}, indent=1))


def _write_motions(folder: Path, entries: Iterator[_Entry]) -> None:
    """This layout knows no frames without labels, so only the others are written."""
    (folder / "annotations").mkdir(parents=True)
    for entry in entries:
        labelled = sorted(entry.labelled)
        _write_frames(folder / "frames" / entry.name, entry.frames, labelled)
        objects: list[dict[str, Any]] = [
            {"category": "object", "masks": [track[t] for t in labelled], "actions": []}
            for track in entry.tracks.values()
        ]
        for label, indices in entry.labels:
            last = len(entry.frames) if label.last_frame is None else label.last_frame
            during = [n for n, t in enumerate(labelled) if (label.first_frame or 0) <= t <= last]
            if len(during) < 2:
                raise UserError(
                    f"'{label.text}' in {label.video} needs masks on two frames or more."
                )
            action = {"action": label.text, "start_frame": during[0], "end_frame": during[-1]}
            for index in indices:
                objects[index]["actions"].append(action)
        annotation = {"source": entry.source, "length": len(labelled), "objects": objects}
        (folder / "annotations" / f"{entry.name}.json").write_text(json.dumps(annotation))


def _write_frames(folder: Path, frames: Frames, indices: Sequence[int]) -> list[str]:
    folder.mkdir(parents=True)
    stems = [f"{t:05d}" for t in indices]
    for stem, frame in zip(stems, frames.read(indices), strict=True):
        Image.fromarray(frame).save(folder / f"{stem}.jpg", quality=95, subsampling=0)
    return stems
