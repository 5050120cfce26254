from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, Generic, TypeVar

from detectron2.evaluation import DatasetEvaluator
from detectron2.utils import comm

Row = TypeVar("Row")


class RowEvaluator(DatasetEvaluator, ABC, Generic[Row]):
    """Scores each input into rows on its own rank, then summarises the rows of all ranks."""

    task: str  # the key above the scores, in Detectron2's results and in TensorBoard
    protocol: str  # stored beside the scores

    def __init__(self) -> None:
        self.rows: list[Row] = []

    @abstractmethod
    def score(self, clip: dict[str, Any], output: Any) -> Iterable[Row]: ...

    @abstractmethod
    def summarize(self, rows: list[Row]) -> dict[str, float]:
        """Scores in percent."""

    def reset(self) -> None:
        self.rows = []

    def process(self, inputs: list[dict[str, Any]], outputs: list[Any]) -> None:
        for clip, output in zip(inputs, outputs, strict=True):
            self.rows += self.score(clip, output)

    def evaluate(self) -> dict[str, dict[str, float]]:
        rows = [row for rank in comm.gather(self.rows) for row in rank]
        return {self.task: self.summarize(rows)} if comm.is_main_process() else {}
