"""The videos beneath a folder."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from vos_d2.data.results import SUMMARY
from vos_d2.data.video import is_image_name

VIDEO_SUFFIXES = set(".3gp .avi .flv .gif .m4v .mkv .mov .mp4 .mpeg .mpg .mts .webm .wmv".split())


def find_videos(library: Path) -> Iterator[Path]:
    """Video files and folders of frames. Hidden ones and our own results are left out."""
    for place, folders, names in os.walk(library):
        folder = Path(place)
        ours = folder != library and SUMMARY in names and "masks" in folders
        folders[:] = [] if ours else sorted(name for name in folders if name[0] != ".")
        if ours:
            continue
        files = [folder / name for name in sorted(names) if name[0] != "."]
        videos = [path for path in files if path.suffix.lower() in VIDEO_SUFFIXES]
        yield from videos
        if not videos and sum(map(is_image_name, names)) > 1:  # beside videos, they are posters
            yield folder


def stamp(video: Path) -> str:
    """Changes whenever the video does."""
    files = (
        sorted(p for p in video.iterdir() if is_image_name(p.name)) if video.is_dir() else [video]
    )
    facts = [(path.name, (stat := path.stat()).st_size, stat.st_mtime_ns) for path in files]
    return hashlib.sha256(ascii(facts).encode()).hexdigest()
