from collections.abc import Iterator
from typing import Any

from vos_d2.evaluation.evaluator import RowEvaluator
from vos_d2.modeling.result import Result

from .estimates import Row, estimate
from .protocols import choices, danet, describe, move, strict

BENCHMARKS = {"MOVE": move, "DANet": danet}


class EpisodeEvaluator(RowEvaluator[Row]):
    """Scores each episode strictly, and as its benchmark does."""

    task = "few_shot"
    row_type = Row

    def __init__(self, setting: str) -> None:
        super().__init__()
        self.setting = setting

    def score(self, clip: dict[str, Any], output: list[Result]) -> Iterator[Row]:
        trial = clip["trial"]
        actions = [way.action for way in trial.episode.ways]
        predicted, truth = [way.masks for way in output], clip["truth"]
        for measurement in (
            *strict(actions, predicted, truth),
            *choices(output, truth, clip["objects"]),
            *BENCHMARKS[trial.benchmark](actions, predicted, truth),
        ):
            yield Row(**vars(measurement), fold=trial.fold, query=trial.episode.query.name)

    def summarize(self, rows: list[Row]) -> dict[str, float]:
        benchmark = next((b for b in BENCHMARKS for row in rows if row.name.endswith(b)), "MOVE")
        self.protocol = f"{self.setting} {describe(benchmark)}"
        return estimate(rows)
