"""The table of labels: a row for each sentence or motion."""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from unicodedata import normalize

from ...errors import UserError
from ..tables import read_table

KINDS = ("sentence", "motion")
COLUMNS = {"video", "masks", "object", "split", "first_frame", "last_frame", *KINDS}


@dataclass(frozen=True)
class Label:
    video: Path
    masks: Path | None  # None: the sentence refers to nothing
    objects: tuple[str, ...]  # values in the PNGs or ids in the JSON file; none: all of them
    text: str
    split: str
    first_frame: int | None
    last_frame: int | None


def read_labels_table(path: Path) -> tuple[str, list[Label]]:
    """Which of KINDS it holds, and its rows."""
    rows = read_table(path, ["video", "masks"])
    kinds = [kind for kind in KINDS if any(row.get(kind) for row in rows)]
    if len(kinds) != 1:
        raise UserError(f"{path} needs rows with either a 'sentence' or a 'motion' column.")
    for column in rows[0].keys() - COLUMNS:  # other columns are the user's notes
        if close := get_close_matches(column, COLUMNS - rows[0].keys(), 1, 0.8):
            raise UserError(f"{path} has a column '{column}'. Call it '{close[0]}'.")
    spellings: dict[str, str] = {}
    labels = []
    for row in rows:
        text = " ".join(row[kinds[0]].split())
        if kinds == ["motion"]:  # "Wave" and "wave" are one class
            text = spellings.setdefault(normalize("NFC", text).casefold(), text)
        try:
            labels.append(_label(path.parent, row, text))
            if bool(rows[0].get("split")) != bool(row.get("split")):
                raise UserError("give every row a split, or none")
            if kinds == ["motion"] and not row["masks"]:
                raise UserError("a motion needs masks")
        except UserError as error:
            raise UserError(f"{path}, at '{row['video']}', '{text}': {error}.") from error
    return kinds[0], labels


def _label(folder: Path, row: dict[str, str], text: str) -> Label:
    if not row["video"] or not any(map(str.isalnum, text)):
        raise UserError("a row needs a video, and a sentence or motion")
    split = normalize("NFC", row.get("split", "")).lower()
    if not re.fullmatch(r"[\w -]*", split):
        raise UserError("a split is a plain word, such as train or val")
    objects = tuple(map(_whole, re.findall(r"[^\s,;+]+", row.get("object", "").lower())))
    first, last = (_whole(row.get(name, "")) for name in ("first_frame", "last_frame"))
    if not all(number.isdecimal() for number in (first, last) if number):
        raise UserError("first_frame and last_frame are whole numbers")
    video, masks = (_path(folder, row[name]) for name in ("video", "masks"))
    frames = (int(number) if number else None for number in (first, last))
    return Label(video, masks if row["masks"] else None, objects, text, split, *frames)


def _path(folder: Path, cell: str) -> Path:
    return (folder / Path(cell.replace("\\", "/")).expanduser()).resolve()


def _whole(cell: str) -> str:
    """A spreadsheet may save 2 as 2.0."""
    return re.sub(r"\.0+$", "", cell)
