import json
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from detectron2.evaluation import DatasetEvaluator
from detectron2.utils import comm

MASKS_FOLDER = "masks"


class RowEvaluator[Row: Any](DatasetEvaluator, ABC):
    """Scores each input into rows on its own rank, then summarises the rows of all ranks."""

    task: str  # the key above the scores, in Detectron2's results and in TensorBoard
    protocol: str  # stored beside the scores
    row_type: type[Row]  # a dataclass of what JSON can hold

    def __init__(self) -> None:
        self.rows: dict[int, list[Row]] = {}  # by the input's index
        self.earlier: dict[int, list[Row]] = {}
        self.journal: Path | None = None

    @abstractmethod
    def score(self, clip: dict[str, Any], output: Any) -> Iterable[Row]: ...

    @abstractmethod
    def summarize(self, rows: list[Row]) -> dict[str, float]:
        """Scores in percent."""

    def keep_journal(self, folder: Path) -> set[int]:
        """From now on, append each input's rows to a file there. Returns the inputs it has."""
        folder.mkdir(parents=True, exist_ok=True)
        self.journal = folder / f"rank_{comm.get_rank()}.jsonl"
        for path in folder.glob("*.jsonl") if comm.is_main_process() else ():
            for line in path.read_bytes().splitlines():
                with suppress(ValueError):  # a kill can cut a line short
                    index, rows = json.loads(line)
                    self.earlier[index] = [self.row_type(**row) for row in rows]
        return comm.all_gather(set(self.earlier))[0]

    def reset(self) -> None:
        self.rows = {}

    def process(self, inputs: list[dict[str, Any]], outputs: list[Any]) -> None:
        for clip, output in zip(inputs, outputs, strict=True):
            index = clip.get("index", len(self.rows))
            self.rows[index] = list(self.score(clip, output))
            if self.journal:
                with self.journal.open("a") as file:
                    file.write("\n" + json.dumps([index, list(map(asdict, self.rows[index]))]))

    def evaluate(self) -> dict[str, dict[str, float]]:
        rows = self.earlier | {k: v for rank in comm.gather(self.rows) for k, v in rank.items()}
        if not comm.is_main_process():
            return {}
        ordered = [row for index in sorted(rows) for row in rows[index]]
        return {self.task: self.summarize(ordered) if ordered else {}}
