"""Write videos, and give names and folders that are safe to write to."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from hashlib import sha256
from itertools import chain
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote

import av
import cv2
import numpy as np

from ..errors import UserError, refuse_to_overwrite

TICKS = 90_000  # a second, in a video's timestamps
LONGEST_NAME = 200


def write_video(path: Path, frames: Iterable[np.ndarray], rate: float) -> None:
    write_timed_video(path, ((frame, t / rate, 1 / rate) for t, frame in enumerate(frames)))


def write_timed_video(path: Path, frames: Iterable[tuple[np.ndarray, float, float]]) -> None:
    """Of (frame, start, duration) in seconds.

    H.264 needs even sizes, so an odd frame repeats its last row or column.
    """
    frames = iter(frames)
    first = next(frames)
    height, width = first[0].shape[:2]
    with path.open("wb") as file, av.open(file, "w", format="mp4") as container:
        rate = Fraction(1 / first[2]).limit_denominator(1001)
        stream = container.add_stream("h264", rate, options={"preset": "ultrafast"})
        assert isinstance(stream, av.VideoStream)
        codec = stream.codec_context
        codec.height, codec.width = height + height % 2, width + width % 2
        codec.pix_fmt = "yuv420p"
        stream.time_base = codec.time_base = Fraction(1, TICKS)
        tick = -1
        durations: dict[int | None, int] = {}

        def encode(frame: av.VideoFrame | None) -> None:
            for packet in stream.encode(frame):
                packet.duration = durations.pop(packet.pts)
                container.mux(packet)

        for image, start, duration in chain([first], frames):
            if height % 2 or width % 2:
                image = cv2.copyMakeBorder(image, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
            planes = cv2.cvtColor(image, cv2.COLOR_RGB2YUV_I420)
            frame = av.VideoFrame.from_ndarray(planes, format="yuv420p")
            frame.pts = tick = max(tick + 1, round((start - first[1]) * TICKS))
            frame.time_base, durations[tick] = codec.time_base, round(duration * TICKS)
            encode(frame)
        encode(None)


def file_name(text: str) -> str:
    """Any text as the name of one file: never a path, hidden, or too long."""
    name = quote(text, safe="+", errors="surrogateescape") or "%"
    name = "%2E" + name[1:] if name.startswith(".") else name
    if len(name) > LONGEST_NAME:
        return f"{name[-LONGEST_NAME:].lstrip('.')}-{sha256(name.encode()).hexdigest()[:12]}"
    return name


@contextmanager
def staged(
    folder: Path, names: list[str], overwrite: bool, inputs: Iterable[Path] = ()
) -> Iterator[Path]:
    """A hidden folder to write these in. They move into `folder`, in order, once all exist."""
    for path in inputs:
        if any(path.resolve().is_relative_to((folder / name).resolve()) for name in names):
            raise UserError(f"The output would replace the input {path}. Choose another --output.")
    if not overwrite:
        refuse_to_overwrite(*(folder / name for name in names))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=folder) as temporary:
            new, old = Path(temporary, "new"), Path(temporary, "old")
            new.mkdir()
            old.mkdir()
            yield new
            for name in reversed(names):
                if (folder / name).exists():
                    shutil.move(folder / name, old)
            for name in (name for name in names if (new / name).exists()):
                (new / name).rename(folder / name)
    except OSError as error:
        raise UserError(f"Cannot write to {folder}: {error.strerror}.") from error


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """Whatever happens meanwhile, `path` holds either its old contents or all of the new."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except (OSError, RuntimeError) as error:  # torch.save buries the first under the second
        cause = error if isinstance(error, OSError) else error.__context__
        if not isinstance(cause, OSError):
            raise
        raise UserError(
            f"Cannot write {path}: {cause.strerror}. Earlier files are intact."
        ) from error
    finally:
        with suppress(OSError):
            partial.unlink()
