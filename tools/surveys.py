"""`dataset.py check` and `show`, for the datasets of both models."""

from collections import Counter
from pathlib import Path
from typing import Any

from PIL import Image
from tqdm import tqdm

from move_d2.data import catalog as few_shot
from tqf_d2.data import catalog as referring
from tqf_d2.data.records import referred_masks
from vos_d2.data.inspection import check_video, picture
from vos_d2.data.masks import MaskSequence
from vos_d2.data.video import frame_size
from vos_d2.data.writing import file_name, staged
from vos_d2.errors import UserError, collect_problems

PICTURED_PROMPTS = 8


def check_dataset(name: str) -> tuple[str, list[str]]:
    """What it holds, and all that is wrong with it."""
    videos: list[tuple[Any, Any]] = []
    counts: dict[str, int] = {}
    expected: tuple[int | None, ...] = ()
    with collect_problems() as problems:
        if _is_referring(name):
            records = referring.load_records(name)
            videos = [(record["frames"], record["annotation"]) for record in records]
            counts = {
                "videos": len(videos),
                "sentences": sum(len(r["expressions"]) for r in records),
            }
            expected = referring.RELEASES.get(name, ())
        else:
            dataset = few_shot.load_dataset(name)
            videos = [(video.frames, video.annotation) for video in dataset.videos]
            shown = Counter(action for video in dataset.videos for action in video.actions)
            counts = {"videos": len(videos), "classes": len(dataset.classes([]))}
            expected = few_shot.RELEASES.get(name, ())
            problems += [
                f"The class {c} has {shown[c]} videos." for c in dataset.classes([]) if shown[c] < 2
            ]
        for video in tqdm(videos, "Checking", unit="video", disable=None):
            check_video(*video)
    for (kind, count), released in zip(counts.items(), expected, strict=False):
        if released not in (None, count):
            problems.append(f"The release has {released} {kind}, but this copy has {count}.")
    return f"{name}: " + (
        ", ".join(f"{n} {kind}" for kind, n in counts.items()) or "unreadable"
    ), problems


def show_dataset(name: str, count: int, folder: Path, overwrite: bool) -> int:
    if _is_referring(name):
        videos = {
            r["video_id"]: (_sentence_picture, r) for r in referring.load_records(name)[:count]
        }
    else:
        labelled = [video for video in few_shot.load_dataset(name).videos if video.actions]
        videos = {video.name: (_action_picture, video) for video in labelled[:count]}  # type: ignore[misc]
    names = [f"{file_name(video)}.jpg" for video in videos]
    with staged(folder, names, overwrite) as stage:
        for file, (draw, video) in zip(names, videos.values(), strict=True):
            Image.fromarray(draw(video)).save(stage / file)
    return len(names)


def _is_referring(name: str) -> bool:
    if referring.is_known(name) or few_shot.is_known(name):
        return referring.is_known(name)
    known = ", ".join([*referring.dataset_names(), *few_shot.dataset_names()])
    raise UserError(
        f"No dataset '{name}'. Give a folder (see docs/datasets.md), or one of: {known}."
    )


def _sentence_picture(record: Any) -> Any:
    frames, texts = record["frames"], [expression.text for expression in record["expressions"]]
    size = frame_size(frames)
    withheld = [MaskSequence([None] * len(frames), size)] * len(texts)
    masks = referred_masks(record, size) if record["annotation"] else withheld
    rows = list(zip(texts, masks, strict=True))[:PICTURED_PROMPTS]
    return picture(frames, record["labelled_frames"], rows)


def _action_picture(video: Any) -> Any:
    size = frame_size(video.frames)
    objects = video.annotation.read(size)
    rows = [(action, video.action_masks(action, objects, size)) for action in video.actions]
    return picture(video.frames, range(len(video.frames)), rows[:PICTURED_PROMPTS])
