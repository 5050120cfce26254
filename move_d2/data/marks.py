"""How a user points out the object of an example: with masks, a click or a box."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from vos_d2.data.masks import MaskSequence
from vos_d2.data.pngs import mask_files, read_masks
from vos_d2.data.video import Frames, VideoLike, frame_size, open_video
from vos_d2.errors import UserError


@dataclass(frozen=True)
class Click:
    x: float
    y: float
    frame: int = 0


@dataclass(frozen=True)
class Box:
    left: float
    top: float
    right: float
    bottom: float
    frame: int = 0


Marks = str | Path | np.ndarray | MaskSequence | Click | Box


def open_example(clip: VideoLike, marks: Marks) -> tuple[Frames, MaskSequence | Click | Box]:
    """Checks that the two fit. Text is a path, click:X,Y[,FRAME] or box:X,Y,X,Y[,FRAME]."""
    frames = open_video(clip)
    return frames, _open_marks(marks, frames)


def _open_marks(marks: Marks, frames: Frames) -> MaskSequence | Click | Box:
    size = frame_size(frames)
    if isinstance(marks, str) and marks.lower().startswith(("click:", "box:")):
        marks = _parse(marks)
    if isinstance(marks, Click | Box):
        return _checked(marks, len(frames), size)
    name = f" {marks}" if isinstance(marks, str | Path) else ""
    if isinstance(marks, str | Path):
        paths = mask_files(Path(marks).expanduser())
        _check_shape((len(paths), *size), (len(frames), *size), name)
        marks = read_masks(paths, size)
    elif not isinstance(marks, MaskSequence):
        marks = np.asarray(marks)
    _check_shape(marks.shape, (len(frames), *size), name)
    if isinstance(marks, np.ndarray):
        marks = MaskSequence.from_masks((mask > 0.5 for mask in marks), size)
    if not any(marks.codes):
        raise UserError(f"The example's masks{name} are all empty. Mark the object that moves.")
    return marks


def _check_shape(masks: tuple[int, ...], frames: tuple[int, ...], name: str) -> None:
    if masks != frames:
        raise UserError(
            f"The example's masks{name} are {masks} in number, height and width, but its frames "
            f"are {frames}. Give one mask of its size for each frame."
        )


def _parse(text: str) -> Click | Box:
    kind, _, rest = text.lower().partition(":")
    count, numbers = 2 if kind == "click" else 4, re.split(r"[,;\s]+", rest.strip())
    try:
        [frame] = map(int, numbers[count:] or ["0"])
        make: Any = Click if kind == "click" else Box
        return make(*map(float, numbers[:count]), frame=frame)
    except (TypeError, ValueError) as error:
        raise UserError(
            f"Cannot read '{text}'. Write click:X,Y[,FRAME] or box:LEFT,TOP,RIGHT,BOTTOM[,FRAME]."
        ) from error


def _checked(mark: Click | Box, length: int, size: tuple[int, int]) -> Click | Box:
    *places, frame = vars(mark).values()
    xs, ys = places[::2], places[1::2]
    if frame not in range(length):
        raise UserError(f"The example has frames 0 to {length - 1}, and no frame {frame}.")
    if not all(0 <= x <= size[1] and 0 <= y <= size[0] for x, y in zip(xs, ys, strict=True)):
        raise UserError(f"{mark} lies outside the frame of {size[1]} x {size[0]} pixels.")
    if isinstance(mark, Box) and not (mark.left < mark.right and mark.top < mark.bottom):
        raise UserError(f"{mark} is empty. Give its top left corner, then its bottom right one.")
    return mark
