"""Folders in MeViS's layout, which `shapes` and imported datasets share."""

from pathlib import Path
from typing import Any

from vos_d2.data.annotations import RleAnnotation, read_json
from vos_d2.data.video import FrameFiles
from vos_d2.errors import UserError, expect_format, map_survivably, survivable

from .records import Expression, VideoRecord, make_record

V1 = ("meta_expressions.json",)
V2 = ("meta_expressions_v2.json", "meta_expressions_v2_release.json")


def load_mevis(folder: Path, listings: tuple[str, ...] = V1 + V2) -> list[VideoRecord]:
    """listings: the names that the list of expressions may have."""
    listing = next((folder / n for n in listings if (folder / n).exists()), folder / listings[0])
    with expect_format(listing, "MeViS"):
        videos = {
            n: video for n, video in read_json(listing)["videos"].items() if video["expressions"]
        }
        entries = (entry for video in videos.values() for entry in video["expressions"].values())
        labelled = any("anno_id" in entry for entry in entries)
        tracks = read_json(folder / "mask_dict.json") if labelled else None
        return map_survivably(
            lambda name: _record(folder / "JPEGImages" / name, videos[name], tracks), videos
        )


def listed_frames(folder: Path, video: dict[str, Any]) -> FrameFiles:
    if not video["frames"]:
        raise UserError(f"The video {folder} lists no frames. Add them to meta_expressions.json.")
    return FrameFiles(folder, tuple(f"{name}.jpg" for name in video["frames"]))


def _record(folder: Path, video: dict[str, Any], tracks: dict[str, Any] | None) -> VideoRecord:
    frames = listed_frames(folder, video)
    objects: dict[str, int] = {}
    expressions = []
    for name, entry in video["expressions"].items():
        ids = [] if tracks is None else entry["anno_id"]
        indices = {objects.setdefault(str(anno_id), len(objects)) for anno_id in ids}
        expressions.append(
            Expression(name, str(entry["exp"] or ""), tuple(indices), entry.get("kind") or "")
        )
    if tracks is None:
        return make_record(folder.name, frames, None, expressions, "all")
    own: list[list[Any]] = [[None] * len(frames) for _ in objects]
    for anno_id, index in objects.items():
        with survivable():
            if len(tracks.get(anno_id, ())) != len(frames):
                raise UserError(
                    f"mask_dict.json needs one mask or null per frame ({len(frames)}) for "
                    f"anno_id {anno_id} of {folder}, but has {len(tracks.get(anno_id, ()))}."
                )
            own[index] = tracks[anno_id]
    labelled = [video["frames"].index(name) for name in video.get("labelled_frames", ())]
    return make_record(
        folder.name, frames, RleAnnotation(folder, own), expressions, "all", labelled
    )
