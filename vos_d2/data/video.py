"""Read and write frames. A frame is uint8 RGB [height, width, 3]."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import av
import numpy as np
from PIL import Image

from ..errors import UserError

_FIX = "Restore it from the dataset's download."


@dataclass(frozen=True)
class FrameFiles:
    """A video stored as one image per frame."""

    folder: Path
    names: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.names)

    def read(self, indices: Sequence[int]) -> Iterator[np.ndarray]:
        for index in indices:
            path = self.folder / self.names[index]
            try:
                with Image.open(path) as image:  # unlike OpenCV, refuses a truncated JPEG
                    yield np.array(image.convert("RGB"))
            except OSError as error:
                cause = error.strerror or "it is damaged, or not an image"
                raise UserError(f"Cannot read the frame {path}: {cause}. {_FIX}") from error


@dataclass(frozen=True)
class VideoFile:
    path: Path
    length: int

    def __len__(self) -> int:
        return self.length

    def read(self, indices: Sequence[int]) -> Iterator[np.ndarray]:
        """`indices` must ascend."""
        try:
            with av.open(str(self.path)) as container:
                frames = enumerate(container.decode(video=0))
                for wanted in indices:
                    frame = next((frame for index, frame in frames if index == wanted), None)
                    if frame is None:
                        raise UserError(f"The video {self.path} ends before frame {wanted}. {_FIX}")
                    yield frame.to_ndarray(format="rgb24")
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
