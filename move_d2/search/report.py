"""The folder that `search.py` writes: masks, a contact sheet and result.json."""

import base64
import html
import json
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from vos_d2.data.augmentation import fitted_size, resize
from vos_d2.data.overlay import draw_masks
from vos_d2.data.results import MASKS, SUMMARY, write_mask_folder
from vos_d2.data.video import Frames, VideoFile, open_video

from ..data.sampling import support_frames
from .library import Hit

SHEET = "index.html"
FILES = [MASKS, SHEET, SUMMARY]
PICTURES = 6  # of each hit
PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; \
style-src 'unsafe-inline'">
<title>Motion search</title>
<style>
body {{ font-family: system-ui, sans-serif; max-width: 75rem; margin: 2rem auto; padding: 0 1rem }}
li {{ margin-bottom: 1rem; overflow-wrap: anywhere }}
img {{ display: block; max-width: 100%; margin-top: 0.25rem }}
</style>
<h1>Motion search</h1>
<p>{verdict}</p>
<ol start="0">{hits}</ol>
{skipped}
</html>
"""


def write_report(folder: Path, hits: Sequence[Hit], skipped: dict[Path, str]) -> None:
    entries, items = [], []
    for rank, hit in enumerate(hits):
        assert hit.result is not None
        write_mask_folder(folder / MASKS / str(rank), hit.result.masks, hit.frames.start)
        frames, first, last = open_video(hit.video), hit.frames[0], hit.frames[-1]
        seconds = frames.seconds(first, last) if isinstance(frames, VideoFile) else None
        entries.append(
            {"video": str(hit.video), "found": hit.result.found, "score": hit.score}
            | {"frames": [first, last], "seconds": seconds}
        )
        when = f" ({seconds[0]:.1f} to {seconds[1]:.1f} s)" if seconds else ""
        strip = _strip(hit, frames)
        items.append(
            f"<li>{html.escape(describe_hit(hit))}{when}"
            f'<img alt="frames of this hit" src="data:image/jpeg;base64,{strip}"></li>'
        )
    problems = "".join(f"<li>{html.escape(cause)}</li>" for cause in skipped.values())
    page = PAGE.format(
        verdict=f"{sum(entry['found'] is True for entry in entries)} of these stretches match.",
        hits="\n".join(items),
        skipped=problems and f"<h2>Passed over</h2><ul>{problems}</ul>",
    )
    (folder / SHEET).write_text(page, "utf-8", "replace")
    passed = [{"video": str(video), "cause": cause} for video, cause in skipped.items()]
    (folder / SUMMARY).write_text(json.dumps({"hits": entries, "skipped": passed}, indent=2) + "\n")


def describe_hit(hit: Hit) -> str:
    verdict = "" if hit.result and hit.result.found else ", no match"
    where = f"frames {hit.frames[0]} to {hit.frames[-1]}"
    return f"{str(hit.video)!r}, score {hit.score:.2f}{verdict}, {where}"


def _strip(hit: Hit, frames: Frames) -> str:
    assert hit.result is not None
    indices, pictures = support_frames(hit.frames, PICTURES), []
    for t, frame in zip(indices, frames.read(indices), strict=True):
        draw_masks(frame, [hit.result.masks.codes[t - hit.frames.start]])
        pictures.append(resize(frame, fitted_size(frame.shape[:2], 150, 240)))
    return base64.b64encode(cv2.imencode(".jpg", np.hstack(pictures)[..., ::-1])[1]).decode()
