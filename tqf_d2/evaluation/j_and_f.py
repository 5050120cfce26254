"""The scores of MeViS and of `shapes`."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from vos_d2.evaluation import j_and_f
from vos_d2.evaluation.evaluator import RowEvaluator
from vos_d2.modeling.result import Result

from ..data.records import referred_masks


@dataclass(frozen=True)
class ExpressionScore:
    kind: str
    has_target: bool
    found: bool
    j: float
    f: float


class JAndFEvaluator(RowEvaluator[ExpressionScore]):
    task = "referring"
    protocol = (
        "J and F: at full size, the mean over all frames, then over the expressions that have a "
        "target. T-Acc: the share of those with any predicted pixel. N-Acc: the share of the "
        "no-target expressions with none."
    )

    def score(self, clip: dict[str, Any], output: list[Result]) -> Iterator[ExpressionScore]:
        truths = referred_masks(clip["record"], clip["size"])
        for expression, truth, result in zip(
            clip["record"]["expressions"], truths, output, strict=True
        ):
            j, f = (per_frame.mean() for per_frame in j_and_f(result.masks, truth))
            yield ExpressionScore(expression.kind, bool(expression.objects), result.found, j, f)

    def summarize(self, rows: list[ExpressionScore]) -> dict[str, float]:
        present = [row for row in rows if row.has_target]
        values = {
            "J": [row.j for row in present],
            "F": [row.f for row in present],
            "J&F": [(row.j + row.f) / 2 for row in present],
            "T-Acc": [float(row.found) for row in present],
            "N-Acc": [float(not row.found) for row in rows if not row.has_target],
        }
        for kind in sorted({row.kind for row in present} - {""}):
            values[f"J&F {kind}"] = [(row.j + row.f) / 2 for row in present if row.kind == kind]
        return {name: 100 * fmean(each) for name, each in values.items() if each}
