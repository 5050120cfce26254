"""The scores of Ref-DAVIS17."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from vos_d2.data.masks import MaskSequence
from vos_d2.data.pngs import read_labels, split_labels
from vos_d2.evaluation import j_and_f
from vos_d2.modeling.result import Result

from ..data.records import referred_masks
from .referring import ReferringEvaluator

VOID = 255


@dataclass(frozen=True)
class ObjectScore:
    sentence_set: str
    strict: bool
    j: float
    f: float


class DavisEvaluator(ReferringEvaluator[ObjectScore]):
    row_type = ObjectScore
    protocol = (
        "As the papers score it, with DAVIS's unsupervised task: all frames, void ignored, and in "
        "each video the predictions re-matched to the objects, so that swapping two costs nothing. "
        "Strict: each sentence against the object that it names. Both are means over the frames, "
        "then the objects, then the four sets of sentences."
    )

    def score(self, clip: dict[str, Any], output: list[Result]) -> Iterator[ObjectScore]:
        record, size = clip["record"], clip["size"]
        folder, expressions = record["annotation"].unsupervised, record["expressions"]
        maps = [read_labels(folder / f"{stem}.png", size) for stem in record["frames"].stems()]
        count = maps[0].max(initial=0, where=maps[0] != VOID)
        *objects, void = split_labels(maps, [*range(1, count + 1), VOID], size)
        for kind in dict.fromkeys(expression.kind for expression in expressions):
            own = [r.masks for e, r in zip(expressions, output, strict=True) if e.kind == kind]
            for j, f in _rematched([_without(masks, void) for masks in own], objects):
                yield ObjectScore(kind, False, j, f)
        for expression, result, truth in zip(
            expressions, output, referred_masks(record, size), strict=True
        ):
            yield ObjectScore(expression.kind, True, *map(fmean, j_and_f(result.masks, truth)))

    def summarize(self, rows: list[ObjectScore]) -> dict[str, float]:
        scores: dict[str, float] = {}
        kinds = sorted({row.sentence_set for row in rows})
        for strict, suffix in {False: "", True: " strict"}.items():
            sets = (
                [(r.j, r.f) for r in rows if (r.sentence_set, r.strict) == (kind, strict)]
                for kind in kinds
            )
            means = 100 * np.array([np.mean(pairs, 0) for pairs in sets])
            j, f = means.mean(0).tolist()
            scores |= {f"J{suffix}": j, f"F{suffix}": f, f"J&F{suffix}": (j + f) / 2}
            scores |= {f"J&F{suffix} {k}": fmean(m) for k, m in zip(kinds, means, strict=True)}
        return scores


def _without(masks: MaskSequence, void: MaskSequence) -> MaskSequence:
    if not any(void.codes):
        return masks
    return MaskSequence.from_masks((m & ~v for m, v in zip(masks, void, strict=True)), masks.size)


def _rematched(predicted: list[MaskSequence], objects: list[MaskSequence]) -> list[list[float]]:
    """J and F of each object. Objects beyond the predictions are matched with nothing."""
    nothing = MaskSequence([None] * len(predicted[0]), predicted[0].size)
    predicted = predicted + [nothing] * (len(objects) - len(predicted))
    scores = np.array([[np.mean(j_and_f(p, truth), 1) for p in predicted] for truth in objects])
    return scores[linear_sum_assignment(scores.sum(-1), maximize=True)].tolist()
