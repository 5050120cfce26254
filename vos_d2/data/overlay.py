"""Pictures of masks over frames."""

import textwrap

import cv2
import numpy as np

WHITE = (255, 255, 255)
SMALLEST_WIDTH = 384  # narrower frames are enlarged, so that a caption can be read
LINE_HEIGHT = 22
CAPTION_LINES = 2


def draw_overlay(frame: np.ndarray, mask: np.ndarray, caption: str) -> np.ndarray:
    """The frame, dimmed outside the mask and outlined along it, above a caption."""
    scale = max(1.0, SMALLEST_WIDTH / frame.shape[1])
    picture = cv2.resize(frame, None, fx=scale, fy=scale)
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
