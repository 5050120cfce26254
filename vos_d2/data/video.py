"""Read and write frames. A frame is uint8 RGB [height, width, 3]."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from pathlib import Path

import av
import numpy as np
from PIL import Image

from ..errors import UserError

_IMAGE_NAME = re.compile(r"[^.].*\.(jpe?g|png)", re.IGNORECASE)
_FIX = "Restore it from the dataset's download."


def _natural_order(name: str) -> list[str | int]:
    return [int(part) if n % 2 else part for n, part in enumerate(re.split("([0-9]+)", name))]


@dataclass(frozen=True)
class FrameFiles:
    """A video stored as one image per frame."""

    folder: Path
    names: tuple[str, ...]

    @classmethod
    def in_folder(cls, folder: Path) -> "FrameFiles":
        """Its images in natural order, so that 2.jpg comes before 10.jpg."""
        try:
            names = [name for name in os.listdir(folder) if _IMAGE_NAME.fullmatch(name)]  # noqa: PTH208
        except OSError as error:
            raise UserError(
                f"Cannot list the frames in {folder}: {error.strerror}. {_FIX}"
            ) from error
        return cls(folder, tuple(sorted(names, key=_natural_order)))

    def __len__(self) -> int:
        return len(self.names)

    def read(self, indices: Sequence[int]) -> Iterator[np.ndarray]:
        sizes = set()
        for index in indices:
            path = self.folder / self.names[index]
            try:
                with Image.open(path) as image:  # unlike OpenCV, refuses a truncated JPEG
                    frame = np.array(image.convert("RGB"))
            except OSError as error:
                cause = error.strerror or "it is damaged, or not an image"
                raise UserError(f"Cannot read the frame {path}: {cause}. {_FIX}") from error
            sizes.add(frame.shape)
            if len(sizes) > 1:
                raise UserError(
                    f"The frame {path} differs in size from earlier ones. "
                    "Give all frames of a video one size."
                )
            yield frame


@dataclass(frozen=True)
class VideoFile:
    path: Path
    length: int

    def __len__(self) -> int:
        return self.length

    def read(self, indices: Sequence[int]) -> Iterator[np.ndarray]:
        """`indices` must not descend."""
        try:
            with av.open(str(self.path)) as container:
                frames = enumerate(container.decode(video=0))
                for wanted, repeats in groupby(indices):
                    frame = next((frame for index, frame in frames if index == wanted), None)
                    if frame is None:
                        raise UserError(f"The video {self.path} ends before frame {wanted}. {_FIX}")
                    image = frame.to_ndarray(format="rgb24")
                    yield from (image for _ in repeats)
        except av.FFmpegError as error:
            raise UserError(f"Cannot read {self.path}: {error.strerror}. {_FIX}") from error


Frames = FrameFiles | VideoFile


def write_video(path: Path, frames: Iterable[np.ndarray], rate: int) -> None:
    """H.264, which needs even sizes: an odd frame repeats its last row or column."""
    frames = iter(frames)
    first = next(frames)
    height, width = first.shape[:2]
    with av.open(str(path), "w") as container:
        stream = container.add_stream("h264", rate)
        assert isinstance(stream, av.VideoStream)
        stream.height, stream.width = height + height % 2, width + width % 2
        stream.pix_fmt = "yuv420p"
        for frame in chain([first], frames):
            even = np.pad(frame, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
            container.mux(stream.encode(av.VideoFrame.from_ndarray(even, format="rgb24")))
        container.mux(stream.encode())
