"""The evaluators on cases small enough to score by hand."""

from types import SimpleNamespace

import numpy as np
import pytest

from tqf_d2.data.records import Expression
from tqf_d2.evaluation import JAndFEvaluator, RankedIoUEvaluator
from tqf_d2.modeling.inference import RankedResult
from vos_d2.data.masks import MaskSequence

SIZE = (10, 100)


def bars(*columns):
    """A frame for each (start, stop)."""
    masks = np.zeros((len(columns), *SIZE), bool)
    for mask, (start, stop) in zip(masks, columns, strict=True):
        mask[:, start:stop] = True
    return MaskSequence.from_masks(masks, SIZE)


def evaluate(evaluator, objects, expressions, results, ranked=()):
    record = {
        "frames": range(len(objects[0])),
        "annotation": SimpleNamespace(read=lambda size: objects),
        "expressions": expressions,
        "labelled_frames": range(len(objects[0])),
        "ranked_frames": ranked,
    }
    evaluator.process([{"record": record, "size": SIZE}], [results])
    return evaluator.evaluate()["referring"]


def test_j_and_f_with_several_targets_or_none():
    nothing, both = bars((0, 0), (0, 0)), bars((10, 30), (10, 20))
    objects = [bars((10, 20), (10, 20)), bars((20, 30), (0, 0))]
    cases = [
        (Expression("0", "both", (0, 1), "plural"), both),  # 1
        (Expression("1", "missed, and absent from one frame", (1,)), nothing),  # 0.5
        (Expression("2", "rightly not found", ()), nothing),
        (Expression("3", "rightly not found", ()), nothing),
        (Expression("4", "wrongly found", ()), both),
    ]
    results = [RankedResult(masks, 0.5, masks is both, []) for _, masks in cases]
    scores = evaluate(JAndFEvaluator(), objects, [case[0] for case in cases], results)
    assert scores == pytest.approx(
        {"J": 75, "F": 75, "J&F": 75, "T-Acc": 50, "N-Acc": 200 / 3, "J&F plural": 100}
        | {"J&F with no-target": 70}
    )


def test_ranked_iou():
    truth = bars((0, 50), (90, 95), (0, 20))  # the middle frame is not scored
    best, other = (
        bars((0, 41), (0, 0), (0, 10)),
        bars((0, 0), (0, 0), (60, 70)),
    )  # IoU 0.82, and 0.5
    proposals = {t: [(other.codes[t], 0.1), (best.codes[t], 0.9)] for t in (0, 2)}
    result = RankedResult(truth, 0.9, True, proposals)
    scores = evaluate(
        RankedIoUEvaluator(), [truth], [Expression("0", "it", (0,))], [result], [0, 2]
    )
    # Both count at 0.50. Up to 0.80 one does, which fills 51 of COCO's 101 recall points.
    expected = {"mAP": 10 * (1 + 6 * 51 / 101), "oIoU": 100 * 51 / 70, "mIoU": 66}
    expected |= {"P@0.6": 50, "P@0.7": 50, "P@0.8": 50, "P@0.9": 0}
    assert {name: scores[name] for name in expected} == pytest.approx(expected)
