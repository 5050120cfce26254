"""Pictures of masks over frames."""

import textwrap
from collections.abc import Iterable, Sequence
from itertools import cycle
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from .masks import Rle, decode_box

WHITE = (255, 255, 255)
SMALLEST_WIDTH = 384  # narrower frames are enlarged, so that a caption can be read
LINE_HEIGHT = 22
CAPTION_LINES = 2
FRAMES_IN_A_ROW = 4
# After Okabe and Ito, so that colour-blind people can tell them apart.
COLOURS = [(240, 228, 66), (86, 180, 233), (230, 159, 0), (0, 200, 145), (224, 131, 187), WHITE]


def draw_masks(frame: np.ndarray, codes: Sequence[Rle | None]) -> None:
    """Tint and outline each mask in its own colour, in place."""
    thickness = max(1, round(min(frame.shape[:2]) / 300))
    for code, colour in zip(codes, cycle(COLOURS)):
        if code:
            mask, (top, left) = decode_box(code)
            inside = cv2.transpose(mask.T.view(np.uint8))
            box = frame[top : top + len(mask), left : left + mask.shape[1]]
            tint = np.column_stack([0.6 * np.eye(3), 0.4 * np.array(colour)])
            cv2.copyTo(cv2.transform(box, tint), inside, box)
            contours, _ = cv2.findContours(inside, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
            cv2.drawContours(frame, contours, -1, colour, thickness, offset=(left, top))


def draw_legend(captions: Sequence[str], size: tuple[int, int]) -> np.ndarray:
    """The captions in the colours of `draw_masks`: as many as fit in a third of the frame."""
    line = max(11, min(size) // 22)
    font = ImageFont.load_default(0.8 * line)
    shown = [" ".join(text.split()) for text in captions[: size[0] // 3 // line]]
    width = max((int(font.getlength(text)) + 6 for text in shown), default=0)
    legend = Image.new("RGB", (min(width, size[1]), line * len(shown)))
    for row, (text, colour) in enumerate(zip(shown, cycle(COLOURS))):
        ImageDraw.Draw(legend).text((3, row * line), text, colour, font)
    return np.asarray(legend).reshape(legend.height, legend.width, 3)


def draw_overlay(frame: np.ndarray, mask: np.ndarray, caption: str, width: int = 0) -> np.ndarray:
    """The frame, dimmed outside the mask and outlined along it, above a caption."""
    width = width or max(SMALLEST_WIDTH, frame.shape[1])
    picture = cv2.resize(frame, (width, max(1, round(frame.shape[0] * width / frame.shape[1]))))
    inside = cv2.resize(mask * np.uint8(255), picture.shape[1::-1]) > 127
    picture[~inside] //= 2
    contours, _ = cv2.findContours(inside.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    cv2.drawContours(picture, contours, -1, WHITE, 2, cv2.LINE_AA)

    band = np.zeros((CAPTION_LINES * LINE_HEIGHT + 8, picture.shape[1], 3), np.uint8)
    lines = textwrap.wrap(caption, picture.shape[1] // 10, max_lines=CAPTION_LINES)
    for row, line in enumerate(lines, 1):
        origin = (6, row * LINE_HEIGHT - 2)
        cv2.putText(band, line, origin, cv2.FONT_HERSHEY_SIMPLEX, 0.55, WHITE, 1, cv2.LINE_AA)
    return np.vstack([picture, band])


def draw_overlay_rows(rows: Iterable[tuple[Any, Any, str]]) -> np.ndarray:
    """A row for each (frames [T, 3, height, width], masks, caption), with time to the right."""
    pictures = []
    for frames, masks, caption in rows:
        images = frames.permute(0, 2, 3, 1).numpy()
        shown = np.unique(np.linspace(0, len(frames) - 1, FRAMES_IN_A_ROW, dtype=int))
        pictures.append(np.hstack([draw_overlay(images[t], masks[t], caption) for t in shown]))
    return np.vstack(pictures)
