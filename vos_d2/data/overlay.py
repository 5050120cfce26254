"""Pictures of masks over frames."""

import textwrap
from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np
from torch import Tensor

WHITE = (255, 255, 255)
SMALLEST_WIDTH = 384  # narrower frames are enlarged, so that a caption can be read
LINE_HEIGHT = 22
CAPTION_LINES = 2
FRAMES_IN_A_ROW = 4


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


def draw_overlay_rows(rows: Iterable[tuple[Tensor, Any, str]]) -> np.ndarray:
    """A row for each (frames [T, 3, height, width], masks, caption), with time to the right."""
    pictures = []
    for frames, masks, caption in rows:
        images = frames.permute(0, 2, 3, 1).numpy()
        shown = np.unique(np.linspace(0, len(frames) - 1, FRAMES_IN_A_ROW, dtype=int))
        pictures.append(np.hstack([draw_overlay(images[t], masks[t], caption) for t in shown]))
    return np.vstack(pictures)
