"""Ref-DAVIS17 (Khoreva et al. 2018): four sets of sentences, each naming every object once."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from vos_d2.data.annotations import PaletteAnnotation
from vos_d2.data.tables import read_text
from vos_d2.data.video import FrameFiles
from vos_d2.errors import UserError, map_survivably

from .records import Expression, VideoRecord, make_record

SENTENCE_SETS = {
    "Davis17_annot1.txt": "utf-8-sig",
    "Davis17_annot1_full_video.txt": "utf-8-sig",
    "Davis17_annot2.txt": "latin-1",
    "Davis17_annot2_full_video.txt": "latin-1",
}
MISSPELT = {"clasic-car": "classic-car", "dog-scale": "dogs-scale", "motor-bike": "motorbike"}

_LINE = re.compile(r"(\S+)\s+(\d+)\s+(.+)")


@dataclass(frozen=True)
class DavisAnnotation(PaletteAnnotation):
    unsupervised: Path  # the folder that the usual protocol scores against


def load_davis(folder: Path, split: str) -> list[VideoRecord]:
    sets = [
        _sentences(folder / "davis_text_annotations" / name, encoding)
        for name, encoding in SENTENCE_SETS.items()
    ]
    names = read_text(folder / f"DAVIS/ImageSets/2017/{split}.txt").split()
    return map_survivably(lambda n: _record(folder / "DAVIS", n, [s[n] for s in sets]), names)


def _sentences(path: Path, encoding: str) -> dict[str, dict[int, str]]:
    videos: dict[str, dict[int, str]] = defaultdict(dict)
    for number, line in enumerate(read_text(path, encoding).split("\n"), 1):
        if match := _LINE.fullmatch(line.strip()):
            videos[MISSPELT.get(match[1], match[1])][int(match[2])] = match[3].strip('"')
        elif line.strip():
            raise UserError(f'Line {number} of {path} is not like: bear 1 "a brown bear"')
    return videos


def _record(folder: Path, name: str, sets: list[dict[int, str]]) -> VideoRecord:
    ids = sorted(sets[0])
    if not ids or any(sorted(sentences) != ids for sentences in sets):
        raise UserError(f"The four sentence files do not all name the same objects of {name}.")
    frames = FrameFiles.in_folder(folder / "JPEGImages/480p" / name)
    unsupervised = folder / "Annotations_unsupervised/480p" / name
    # The sentences' ids are those of the semi-supervised masks, which are a separate download.
    named = folder / "Annotations/480p" / name
    annotation = DavisAnnotation(
        named if named.is_dir() else unsupervised, frames.stems(), ids, unsupervised
    )
    expressions = [
        Expression(str(len(sets) * index + k), sentences[object_id], (index,), f"anno_{k}")
        for index, object_id in enumerate(ids)
        for k, sentences in enumerate(sets)
    ]
    return make_record(name, frames, annotation, expressions, "exclusive")
