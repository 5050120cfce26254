"""Tables, as a spreadsheet saves them."""

import csv
import io
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from ..errors import UserError

MOST_TITLE_ROWS = 20


def read_text(path: Path, encoding: str = "utf-8-sig") -> str:
    try:
        return path.read_text(encoding)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. See docs/datasets.md.") from error
    except UnicodeError as error:
        raise UserError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from error


def read_table(path: Path, columns: Sequence[str]) -> list[dict[str, str]]:
    """The rows that are not empty, by lower-case column name. The header must hold `columns`."""
    text = read_text(path)
    for delimiter in ",;\t|":
        rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        try:
            for row in islice(rows, MOST_TITLE_ROWS):
                header = ["_".join(cell.lower().split()) for cell in row]
                if set(columns) <= set(header):
                    return [_cells(path, header, row) for row in rows if "".join(row).strip()]
        except csv.Error as error:
            raise UserError(f"Cannot read {path} as a table: {error}.") from error
    raise UserError(f"{path} needs a header row with the columns {', '.join(columns)}.")


def _cells(path: Path, header: list[str], row: list[str]) -> dict[str, str]:
    if "".join(row[len(header) :]).strip():
        raise UserError(f"{path} has more cells than columns in {row}. Quote text that holds one.")
    return {name: row[n].strip() if n < len(row) else "" for n, name in enumerate(header)}
