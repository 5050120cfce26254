"""Ref-YouTube-VOS (Seo et al. 2020)."""

from pathlib import Path
from typing import Any

from vos_d2.data.annotations import Annotation, FolderAnnotation, PaletteAnnotation, read_json
from vos_d2.errors import UserError, expect_format, map_survivably

from .mevis import listed_frames
from .records import Expression, VideoRecord, make_record

SCORED_VALID_VIDEOS = 202


def load_youtube_vos(folder: Path, split: str) -> list[VideoRecord]:
    listing, test = (
        folder / f"meta_expressions/{s}/meta_expressions.json" for s in (split, "test")
    )
    with expect_format(listing, "Ref-YouTube-VOS"):
        videos = read_json(listing)["videos"]
        # The valid list still holds the videos that were later moved to the test set.
        if split == "valid" and test.exists():
            moved = read_json(test)["videos"]
            videos = {name: video for name, video in videos.items() if name not in moved}
        elif split == "valid" and len(videos) > SCORED_VALID_VIDEOS:
            raise UserError(
                f"{test} is missing. It tells which of the valid videos are not scored."
            )
        labelled = split == "train" or (folder / split / "Annotations").is_dir()
        return map_survivably(
            lambda name: _record(folder / split, name, videos[name], labelled),
            [name for name, video in videos.items() if video["expressions"]],
        )


def _record(split: Path, name: str, video: dict[str, Any], labelled: bool) -> VideoRecord:
    frames, entries = listed_frames(split / "JPEGImages" / name, video), video["expressions"]
    masks = split / "Annotations" / name
    annotation: Annotation
    if all("obj_id" in entry for entry in entries.values()):
        ids = sorted({int(entry["obj_id"]) for entry in entries.values()})
        objects = [ids.index(int(entry["obj_id"])) for entry in entries.values()]
        annotation = PaletteAnnotation(masks, video["frames"], ids)
    else:  # without ids, masks can only come as a submission's do
        objects = list(range(len(entries)))
        annotation = FolderAnnotation([masks / key for key in entries], video["frames"])
    expressions = [
        Expression(key, str(entry["exp"] or ""), (index,))
        for (key, entry), index in zip(entries.items(), objects, strict=True)
    ]
    return make_record(name, frames, annotation if labelled else None, expressions, "best")
