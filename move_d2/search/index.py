"""The search index: an SQLite file with one row for each video and way of encoding it."""

import io
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from vos_d2.errors import UserError

APPLICATION_ID = int.from_bytes(b"vosd", "big")
FORMAT_VERSION = 1
SCHEMA = f"""
BEGIN;
CREATE TABLE IF NOT EXISTS videos (
    encoder TEXT, name BLOB, stamp TEXT, movers BLOB, PRIMARY KEY (encoder, name)
);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


@dataclass(frozen=True)
class Index:
    path: Path
    encoder: str  # names the weights and settings, so that one file can serve several

    def stamps(self) -> dict[str, str]:
        return dict(self._select("stamp"))

    def movers(self) -> dict[str, np.ndarray]:
        return {name: np.load(io.BytesIO(data)) for name, data in self._select("movers")}

    def put(self, name: str, stamp: str, movers: np.ndarray) -> None:
        np.save(data := io.BytesIO(), movers)
        with self._opened() as database:
            row = self.encoder, os.fsencode(name), stamp, data.getvalue()
            database.execute("REPLACE INTO videos VALUES (?, ?, ?, ?)", row)

    def remove(self, names: list[str]) -> None:
        with self._opened() as database:
            rows = [(self.encoder, os.fsencode(name)) for name in names]
            database.executemany("DELETE FROM videos WHERE encoder = ? AND name = ?", rows)

    def _select(self, column: str) -> list[tuple[str, Any]]:
        with self._opened() as database:
            query = f"SELECT name, {column} FROM videos WHERE encoder = ? ORDER BY name"
            return [(os.fsdecode(n), value) for n, value in database.execute(query, [self.encoder])]

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=60)) as database, database:
                self._prepare(database)
                yield database
        except (sqlite3.Error, OSError) as error:
            raise UserError(
                f"Cannot use the index {self.path}: {error}. Choose another --index."
            ) from error

    def _prepare(self, database: sqlite3.Connection) -> None:
        if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
            database.executescript(SCHEMA)
        if database.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise sqlite3.Error("it is another program's database")
        if database.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
            raise sqlite3.Error("a newer release wrote it")
