"""Masks as PNG files."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from ..errors import UserError
from .masks import MaskSequence, decode_box
from .video import FrameFiles, open_image, without_strays

# PASCAL VOC's colours, which DAVIS uses: an index's bits are dealt out to red, green and blue.
PALETTE = bytes(
    sum((index >> (3 * level + channel) & 1) << (7 - level) for level in range(3))
    for index in range(256)
    for channel in range(3)
)


def mask_files(path: Path) -> list[Path]:
    """A folder's PNGs in natural order, or one PNG."""
    if path.is_file() and _is_png(path.name):
        return [path]
    names = list(filter(_is_png, FrameFiles.in_folder(path).names)) if path.is_dir() else []
    if not names:
        raise UserError(f"There is no folder of PNG masks at {path}.")
    return [path / name for name in without_strays(path, names)]


def _is_png(name: str) -> bool:
    return name.lower().endswith(".png")


def read_labels(path: Path, size: tuple[int, int]) -> np.ndarray:
    """[height, width]: a palette's indices, grey levels or packed colours. 0 is the background."""
    with open_image(path, "mask") as image:
        if image.size[::-1] != size:
            raise UserError(
                f"The mask {path} is {image.size[::-1]} in height and width, but its frame is "
                f"{size}. Save it at the frame's size."
            )
        indexed = image.mode == "P" and not any((image.getpalette() or [])[:3])
        if indexed or image.mode in ("1", "L", "I", "I;16"):
            return np.asarray(image)
        pixels = np.asarray(image.convert("RGBA"))
    colours, painted = pixels.view("<u4")[..., 0] & 0xFFFFFF, pixels[..., 3] > 0
    if not painted.all() and not colours[painted].any():  # black, on a transparent layer
        return painted
    return colours * painted


def read_masks(paths: Iterable[Path], size: tuple[int, int]) -> MaskSequence:
    """Whatever is not background."""
    return MaskSequence.from_masks((read_labels(path, size) != 0 for path in paths), size)


def split_labels(
    maps: Iterable[np.ndarray | None], labels: Sequence[int], size: tuple[int, int]
) -> list[MaskSequence]:
    """The masks of each label. A map that is None is empty."""
    frames = [
        [None] * len(labels)
        if each is None
        else MaskSequence.from_masks((each == label for label in labels), size).codes
        for each in maps
    ]
    return [MaskSequence([codes[n] for codes in frames], size) for n in range(len(labels))]


def write_masks(paths: Iterable[Path], masks: MaskSequence) -> None:
    """Grey, 0 and 255."""
    for path, png in zip(paths, _encoded(masks), strict=True):
        path.write_bytes(png)


def write_labels(paths: Iterable[Path], objects: dict[int, MaskSequence]) -> None:
    """With a palette."""
    size = next(iter(objects.values())).size
    for t, path in enumerate(paths):
        labels = np.zeros(size, np.uint8)
        for label, masks in objects.items():
            labels[masks[t]] = label
        image = Image.fromarray(labels)
        image.putpalette(PALETTE)
        image.save(path, compress_level=1)


def _encoded(masks: MaskSequence) -> Iterator[bytes]:
    for code in masks.codes:
        if code:
            mask, (top, left) = decode_box(code)
            image, inside = np.zeros(masks.size, np.uint8), cv2.transpose(mask.T * np.uint8(255))
            image[top : top + len(mask), left : left + mask.shape[1]] = inside
        yield _png(image) if code else _empty_png(masks.size)


def _png(image: np.ndarray) -> bytes:
    return cv2.imencode(".png", image)[1].tobytes()


@lru_cache(maxsize=4)
def _empty_png(size: tuple[int, int]) -> bytes:
    return _png(np.zeros(size, np.uint8))
