"""Folders in MeViS's layout, which `shapes` shares."""

from pathlib import Path
from typing import Any

from vos_d2.data.annotations import RleAnnotation, read_json
from vos_d2.data.video import FrameFiles
from vos_d2.errors import UserError

from .records import Expression, VideoRecord


def load_mevis(folder: Path) -> list[VideoRecord]:
    listing = folder / "meta_expressions.json"
    meta, tracks = read_json(listing), read_json(folder / "mask_dict.json")
    try:
        return [
            _record(folder / "JPEGImages" / name, video, tracks)
            for name, video in meta["videos"].items()
            if video["expressions"]
        ]
    except (KeyError, TypeError, AttributeError) as error:
        raise UserError(
            f"{listing} is not in MeViS's format ({error!r}). See docs/datasets.md."
        ) from error


def _record(frames: Path, video: dict[str, Any], tracks: dict[str, Any]) -> VideoRecord:
    objects: dict[str, int] = {}
    expressions = []
    for name, entry in video["expressions"].items():
        indices = {objects.setdefault(str(anno_id), len(objects)) for anno_id in entry["anno_id"]}
        expressions.append(
            Expression(name, str(entry["exp"] or ""), tuple(indices), entry.get("kind") or "")
        )
    if not video["frames"]:
        raise UserError(f"The video {frames} lists no frames. Add them to meta_expressions.json.")
    for anno_id in objects:
        if len(tracks.get(anno_id, ())) != len(video["frames"]):
            raise UserError(
                f"mask_dict.json needs one mask or null per frame ({len(video['frames'])}) for "
                f"anno_id {anno_id} of {frames}, but has {len(tracks.get(anno_id, ()))}."
            )
    return VideoRecord(
        video_id=frames.name,
        frames=FrameFiles(frames, tuple(f"{name}.jpg" for name in video["frames"])),
        annotation=RleAnnotation(frames, [tracks[anno_id] for anno_id in objects]),
        expressions=expressions,
        ranked_frames=[],
    )
