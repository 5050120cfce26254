"""A folder of predicted PNGs, laid out as the benchmarks' scorers expect it."""

from collections.abc import Sequence
from pathlib import Path

from vos_d2.data.masks import MaskSequence
from vos_d2.data.pngs import read_labels, read_masks, split_labels, write_labels, write_masks
from vos_d2.data.writing import file_name

from ..data.records import Expression, VideoRecord
from ..modeling.inference import RankedResult


def scored_frames(record: VideoRecord) -> Sequence[int]:
    return record["ranked_frames"] or record["labelled_frames"]


def mask_paths(folder: Path, record: VideoRecord, expression: Expression) -> list[Path]:
    """<video>/<expression>/<frame>.png, or Ref-DAVIS's <set>/<video>/<frame>.png."""
    video, stems = record["video_id"], record["frames"].stems()
    parts = (
        (expression.kind, video) if record["answer"] == "exclusive" else (video, expression.name)
    )
    folder = folder.joinpath(*map(file_name, parts))
    return [folder / f"{file_name(stems[t])}.png" for t in scored_frames(record)]


def save_predictions(folder: Path, record: VideoRecord, results: Sequence[RankedResult]) -> None:
    pairs = list(zip(record["expressions"], results, strict=True))
    for expression, result in pairs:
        paths = mask_paths(folder, record, expression)
        paths[0].parent.mkdir(parents=True, exist_ok=True)
        if record["answer"] != "exclusive":
            write_masks(paths, result.masks.on(scored_frames(record)))
        elif expression.objects == (0,):
            rivals = {e.objects[0] + 1: r.masks for e, r in pairs if e.kind == expression.kind}
            write_labels(paths, rivals)


def load_predictions(
    folder: Path, record: VideoRecord, size: tuple[int, int]
) -> list[RankedResult]:
    """Each mask is its expression's only candidate, with a score of 1."""
    results = []
    for expression in record["expressions"]:
        paths = mask_paths(folder, record, expression)
        if record["answer"] == "exclusive":
            maps = (read_labels(path, size) for path in paths)
            [stored] = split_labels(maps, [expression.objects[0] + 1], size)
        else:
            stored = read_masks(paths, size)
        codes = dict(zip(scored_frames(record), stored.codes, strict=True))
        masks = MaskSequence([codes.get(t) for t in range(len(record["frames"]))], size)
        proposals = {t: [(codes[t], 1.0)] for t in record["ranked_frames"]}
        results.append(RankedResult(masks, 1.0, any(masks.codes), proposals))
    return results
