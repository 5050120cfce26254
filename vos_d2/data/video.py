"""Read frames. A frame is uint8 RGB [height, width, 3]."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

import av
import numpy as np
from PIL import Image, ImageOps

from ..errors import UserError

MOST_FRAMES = 200_000  # nearly two hours at 30 a second
MOST_PIXELS = 8192 * 4608  # 8K
PLAIN_RATE = 25  # frames a second, where nothing says otherwise

_IMAGE_NAME = re.compile(r"[^.].*\.(jpe?g|png|bmp|webp|tiff?)", re.IGNORECASE)
_FIX = "Replace it with an intact copy."


def natural_order(name: str) -> list[str | int]:
    return [int(part) if n % 2 else part for n, part in enumerate(re.split("([0-9]+)", name))]


def is_image_name(name: str) -> bool:
    return bool(_IMAGE_NAME.fullmatch(name))


def check_extent(name: object, length: int, size: Sequence[int]) -> None:
    if length > MOST_FRAMES:
        raise UserError(f"{name} has more than {MOST_FRAMES:,} frames. Cut it into parts.")
    if size[0] * size[1] > MOST_PIXELS:
        raise UserError(f"{name} is {size[1]} x {size[0]} pixels, which is over 8K. Scale it down.")


@contextmanager
def open_image(path: Path, kind: str) -> Iterator[Image.Image]:
    try:
        with Image.open(path) as image:  # unlike OpenCV, refuses a truncated JPEG
            check_extent(path, 1, image.size[::-1])
            yield image
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or "it is damaged, or not an image"
        raise UserError(f"Cannot read the {kind} {path}: {cause}. {_FIX}") from error


@dataclass(frozen=True)
class FrameFiles:
    """A video stored as one image per frame."""

    folder: Path
    names: tuple[str, ...]
    upright: bool = False  # obey a photo's rotation tag, which benchmarks' masks ignore

    @classmethod
    def in_folder(cls, folder: Path, upright: bool = False) -> "FrameFiles":
        """Its images in natural order, so that 2.jpg comes before 10.jpg."""
        try:
            names = list(filter(is_image_name, os.listdir(folder)))  # noqa: PTH208
        except OSError as error:
            raise UserError(f"Cannot list the images in {folder}: {error.strerror}.") from error
        return cls(folder, tuple(sorted(names, key=natural_order)), upright)

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[np.ndarray]:
        return self.read(range(len(self)))

    def stems(self) -> list[str]:
        return [name.rpartition("/")[2].rpartition(".")[0] for name in self.names]

    def read(self, indices: Sequence[int]) -> Iterator[np.ndarray]:
        sizes = set()
        for index in indices:
            path = self.folder / self.names[index]
            with open_image(path, "frame") as image:
                if self.upright:
                    ImageOps.exif_transpose(image, in_place=True)
                if image.mode.startswith("I"):  # 16 bits, which `convert` would clip
                    image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
                frame = np.array(image if image.mode == "RGB" else image.convert("RGB"))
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

    @classmethod
    def open(cls, path: Path) -> "VideoFile":
        """Checks that the file is whole, without decoding it.

        The length is its number of packets, which a few codecs make larger than that of frames.
        """
        with _video_stream(path) as stream:
            codec = stream.codec_context
            check_extent(path, stream.frames, (codec.height, codec.width))
            packets, shown, end, broken = 0, 0, 0.0, False
            for packet in stream.container.demux():  # every stream counts towards the duration
                if (start := packet.dts if packet.pts is None else packet.pts) is not None:
                    end = max(end, float((start + (packet.duration or 0)) * packet.time_base))
                if packet.stream is stream and packet.size:
                    packets, shown = packets + 1, shown + (not packet.is_discard)
                    broken |= packet.is_corrupt
                    check_extent(path, shown, (0, 0))
            declared = (stream.container.duration or 0) / av.time_base
            indexed = "mp4" in stream.container.format.name
            if broken or not shown or (indexed and packets < stream.frames) or end < declared - 0.5:
                raise UserError(f"The video {path} is cut off or damaged. {_FIX}")
        return cls(path, shown)

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[np.ndarray]:
        return (_upright(*each) for each in self.decode())

    def stems(self) -> list[str]:
        return _counted(self.length)

    def seconds(self, first: int, last: int) -> list[float] | None:
        """When the first frame and the last appear, if the file says."""
        with _video_stream(self.path) as stream:
            packets = stream.container.demux(stream)
            ticks = sorted(p.pts for p in packets if p.pts is not None and not p.is_discard)
            if len(ticks) <= last:
                return None
            return [float((ticks[t] - ticks[0]) * stream.time_base) for t in (first, last)]

    def decode(self) -> Iterator[tuple[av.VideoFrame, av.VideoFrame]]:
        """Each frame as it is stored, beside the first, whose size and rotation hold for all."""
        with _video_stream(self.path) as stream:
            stream.codec_context.thread_type = "AUTO"
            try:
                first = None
                for frame in stream.container.decode(stream):
                    first = first or frame
                    yield frame, first
            finally:
                # PyAV frees a decoder with the GIL held, so its threads must be idle by then.
                stream.codec_context.flush_buffers()

    def read(self, indices: Sequence[int]) -> Iterator[np.ndarray]:
        """`indices` must not descend."""
        frames = enumerate(self.decode())
        for wanted, repeats in groupby(indices):
            found = next((each for index, each in frames if index == wanted), None)
            if found is None:
                raise UserError(f"The video {self.path} ends before frame {wanted}. {_FIX}")
            image = _upright(*found)
            yield from (image for _ in repeats)


@dataclass(frozen=True, eq=False)
class FrameArray:
    frames: np.ndarray

    def __post_init__(self) -> None:
        shape, kind = self.frames.shape, self.frames.dtype
        if len(shape) != 4 or shape[3] != 3 or kind != np.uint8 or not self.frames.size:
            raise UserError(
                f"A video is a path, or uint8 RGB [T, height, width, 3]; this is {kind} {shape}."
            )
        check_extent("The array", len(self), shape[1:3])

    def __len__(self) -> int:
        return len(self.frames)

    def __iter__(self) -> Iterator[np.ndarray]:
        return self.read(range(len(self)))

    def stems(self) -> list[str]:
        return _counted(len(self))

    def read(self, indices: Sequence[int]) -> Iterator[np.ndarray]:
        return (self.frames[t].copy() for t in indices)


Frames = FrameFiles | VideoFile | FrameArray
VideoLike = str | Path | np.ndarray | Frames


def frame_size(frames: Iterable[np.ndarray]) -> tuple[int, int]:
    height, width = next(iter(frames)).shape[:2]
    return height, width


def timed_frames(frames: Frames) -> Iterator[tuple[np.ndarray, float, float]]:
    """Each with its start and its duration, in seconds."""
    if not isinstance(frames, VideoFile):
        yield from ((frame, t / PLAIN_RATE, 1 / PLAIN_RATE) for t, frame in enumerate(frames))
        return
    end = 0.0
    for frame, first in frames.decode():
        start = end if frame.time is None else frame.time
        duration = float((frame.duration or 0) * (frame.time_base or 0)) or 1 / PLAIN_RATE
        yield _upright(frame, first), start, duration
        end = start + duration


def open_video(video: VideoLike) -> Frames:
    """A video file, a folder of frames, one image, or uint8 RGB [T, height, width, 3]."""
    if isinstance(video, Frames):
        return video
    if not isinstance(video, str | os.PathLike):
        return FrameArray(np.asarray(video))
    path = Path(video).expanduser()
    if not path.exists():
        raise UserError(f"There is no file or folder {path}.")
    if path.is_file() and is_image_name(path.name):
        return FrameFiles(path.parent, (path.name,), upright=True)
    if not path.is_dir():
        return VideoFile.open(path)
    frames = FrameFiles.in_folder(path, upright=True)
    if not len(frames):
        raise UserError(f"The folder {path} holds no images. Give a video, or a folder of frames.")
    check_extent(path, len(frames), (0, 0))
    return replace(frames, names=without_strays(path, frames.names))


def without_strays(folder: Path, names: Sequence[str]) -> tuple[str, ...]:
    """Frames share a naming pattern. A poster or a thumbnail among them does not."""
    patterns = {name: re.sub("[0-9]+", "#", name.lower()) for name in names}
    usual, count = Counter(patterns.values()).most_common(1)[0]
    if "#" not in usual or count < 2:
        return tuple(names)
    kept = tuple(name for name in names if patterns[name] == usual)
    for name, pattern in patterns.items():
        if pattern != usual and "#" in pattern:
            raise UserError(
                f"{folder} mixes images named like {kept[0]} and like {name}. "
                "Keep only the frames of one video in it."
            )
    return kept


@contextmanager
def _video_stream(path: Path) -> Iterator[Any]:
    try:
        # Opened here, so that FFmpeg never takes a name for a URL, nor follows a playlist to one.
        with path.open("rb") as file, av.open(file, options={"protocol_whitelist": ""}) as opened:
            stream = opened.streams.best("video")
            if stream is None or opened.format.name == "tty":
                raise UserError(f"{path} holds no video.")
            if stream.codec_context is None:
                raise UserError(f"Cannot read {path}: FFmpeg has no decoder for its codec.")
            yield stream
    except av.FFmpegError as error:
        raise UserError(f"Cannot read {path}: it is damaged, or not a video. {_FIX}") from error
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error


def _upright(frame: av.VideoFrame, first: av.VideoFrame) -> np.ndarray:
    image = frame.to_ndarray(format="rgb24", width=first.width, height=first.height)
    return np.ascontiguousarray(np.rot90(image, round(first.rotation / 90)))


def _counted(length: int) -> list[str]:
    return [f"{t:05d}" for t in range(length)]
