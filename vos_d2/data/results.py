"""The folder that `segment.py` writes: PNG masks, an overlay video and result.json."""

import json
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ..modeling.result import Result
from .masks import MaskSequence
from .overlay import draw_legend, draw_masks
from .pngs import write_masks
from .video import Frames, timed_frames
from .writing import write_timed_video

MASKS, OVERLAY, SUMMARY = FILES = ["masks", "overlay.mp4", "result.json"]


def write_results(
    folder: Path,
    frames: Frames,
    prompts: Sequence[str],
    results: Sequence[Result],
    progress: bool = False,
) -> None:
    with ThreadPoolExecutor() as pool:
        folders = [folder / MASKS / str(index) for index in range(len(results))]
        written = pool.map(write_mask_folder, folders, [result.masks for result in results])
        pictures = _overlay(frames, prompts, results)
        shown = tqdm(pictures, "Drawing", len(frames), unit="frame", disable=not progress)
        write_timed_video(folder / OVERLAY, shown)
        list(written)
    entries = [
        {"prompt": prompt, "found": r.found, "score": r.score, "frames": frame_ranges(r.masks)}
        for prompt, r in zip(prompts, results, strict=True)
    ]
    (folder / SUMMARY).write_text(json.dumps({"results": entries}, indent=2) + "\n")


def write_mask_folder(folder: Path, masks: MaskSequence, first: int = 0) -> None:
    folder.mkdir(parents=True)
    write_masks((folder / f"{first + t:05d}.png" for t in range(len(masks))), masks)


def frame_ranges(masks: MaskSequence) -> list[list[int]]:
    """[first, last] of each run of frames whose mask is not empty."""
    runs = groupby(range(len(masks)), lambda t: bool(masks.codes[t]))
    return [[frames[0], frames[-1]] for shown, run in runs if shown and (frames := list(run))]


def describe_result(prompt: str, result: Result) -> str:
    count = sum(map(bool, result.masks.codes))
    verdict = f"found on {count} of {len(result.masks)} frames" if result.found else "not found"
    return f"{prompt}: {verdict} (score {result.score:.2f})"


def _overlay(
    frames: Frames, prompts: Sequence[str], results: Sequence[Result]
) -> Iterator[tuple[np.ndarray, float, float]]:
    captions = [
        prompt if result.found else f"not found: {prompt}"
        for prompt, result in zip(prompts, results, strict=True)
    ]
    legend = draw_legend(captions, results[0].masks.size)
    for t, (frame, start, duration) in enumerate(timed_frames(frames)):
        draw_masks(frame, [result.masks.codes[t] for result in results])
        corner = frame[: len(legend), : legend.shape[1]]
        np.maximum(corner // 3, legend, out=corner)
        yield frame, start, duration
