"""Look over a dataset's videos: for faults, and with the eye."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..errors import UserError, survivable
from .annotations import Annotation
from .masks import MaskSequence
from .overlay import draw_overlay
from .video import FrameFiles, Frames, open_image

PICTURED_FRAMES, PICTURED_WIDTH = 5, 384


def check_video(frames: Frames, annotation: Annotation | None) -> None:
    """Within `collect_problems`, this lists all that is wrong with it."""
    sizes: set[tuple[int, int]] = set()
    if isinstance(frames, FrameFiles):
        missing = {name for name in frames.names if not (frames.folder / name).is_file()}
        with survivable():
            if missing:
                raise UserError(
                    f"{frames.folder} lacks {len(missing)} frames, such as {min(missing)}."
                )
        for name in sorted(set(frames.names) - missing):
            with survivable(), open_image(frames.folder / name, "frame") as image:
                sizes.add((image.height, image.width))
                image.draft("L", (1, 1))  # an eighth of a JPEG's size shows damage as well
                image.load()
        with survivable():
            if len(sizes) > 1:
                raise UserError(f"The frames in {frames.folder} differ in size: {sorted(sizes)}.")
    else:
        with survivable():
            sizes |= {frame.shape[:2] for frame in frames.read([len(frames) - 1])}
    with survivable():
        if annotation and len(sizes) == 1:
            annotation.read(sizes.pop())


def picture(
    frames: Frames, shown: Sequence[int], rows: list[tuple[str, MaskSequence]]
) -> np.ndarray:
    """A row for each caption and its masks, over some of the frames in `shown`."""
    indices = [
        shown[n] for n in np.unique(np.linspace(0, len(shown) - 1, PICTURED_FRAMES, dtype=int))
    ]
    images = list(zip(indices, frames.read(indices), strict=True))

    def row(caption: str, masks: MaskSequence) -> Iterator[np.ndarray]:
        return (draw_overlay(image, masks[t], caption, PICTURED_WIDTH) for t, image in images)

    return np.vstack([np.hstack(list(row(*each))) for each in rows])
