"""The scores of MeViS, Ref-YouTube-VOS and `shapes`."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from vos_d2.data.masks import MaskSequence, shared_area, total_area
from vos_d2.evaluation import j_and_f

from ..data.records import referred_masks
from ..modeling.inference import RankedResult
from .referring import ReferringEvaluator


@dataclass(frozen=True)
class ExpressionScore:
    kind: str
    has_target: bool
    found: bool
    j: float
    f: float
    picked: bool | None = None
    best_iou: float | None = None  # of the best candidate, found or not


class JAndFEvaluator(ReferringEvaluator[ExpressionScore]):
    row_type = ExpressionScore
    protocol = (
        "J and F: at full size, the mean over the labelled frames, then the expressions with a "
        "target. T-Acc: the share of those with any predicted pixel. N-Acc: the share of the "
        "no-target expressions with none."
    )

    def score(self, clip: dict[str, Any], output: list[RankedResult]) -> Iterator[ExpressionScore]:
        record = clip["record"]
        if record["annotation"] is None:
            return
        truths, frames = referred_masks(record, clip["size"]), record["labelled_frames"]
        objects = record["annotation"].read(clip["size"]) if record["ranked_frames"] else []
        for expression, truth, result in zip(record["expressions"], truths, output, strict=True):
            j, f = map(fmean, j_and_f(result.masks.on(frames), truth.on(frames)))
            best: tuple[bool | None, float | None] = None, None
            if objects and len(expression.objects) == 1:
                best = _best_candidate(result, objects, expression.objects[0])
            has_target = bool(expression.objects)
            yield ExpressionScore(expression.kind, has_target, result.found, j, f, *best)

    def summarize(self, rows: list[ExpressionScore]) -> dict[str, float]:
        present = [row for row in rows if row.has_target]
        values = {
            "J": [row.j for row in present],
            "F": [row.f for row in present],
            "J&F": [(row.j + row.f) / 2 for row in present],
            "T-Acc": [float(row.found) for row in present],
            "N-Acc": [float(not row.found) for row in rows if not row.has_target],
            "Pick-Acc": [float(row.picked) for row in rows if row.picked is not None],
            "mIoU": [row.best_iou for row in rows if row.best_iou is not None],
        }
        if len(present) < len(rows):  # as the scorer of MeViS v1 would take them
            values["J&F with no-target"] = [(row.j + row.f) / 2 for row in rows]
        for kind in sorted({row.kind for row in present} - {""}):
            values[f"J&F {kind}"] = [(row.j + row.f) / 2 for row in present if row.kind == kind]
        return {name: 100 * fmean(each) for name, each in values.items() if each}


def _best_candidate(
    result: RankedResult, objects: list[MaskSequence], right: int
) -> tuple[bool | None, float]:
    """Does it cover more of the right object than of any other, and what is its mean IoU?"""
    best = [max(each, key=lambda candidate: candidate[1])[0] for each in result.proposals.values()]
    truths = [masks.on(result.proposals).codes for masks in objects]
    ious = []
    for ours, true in zip(best, truths[right], strict=True):
        shared, total = shared_area([ours], [true]), total_area([ours, true])
        ious.append(shared / (total - shared) if total else 1.0)
    covered = [shared_area(best, truth) for truth in truths]
    own = covered.pop(right)
    return own > max(covered) if covered else None, fmean(ious)
