"""The few-shot protocols on episodes small enough to score by hand."""

import numpy as np
import pytest
from scipy import stats

from move_d2.evaluation.estimates import Row, estimate
from move_d2.evaluation.protocols import CANVAS, choices, move, strict
from vos_d2.data.masks import MaskSequence
from vos_d2.modeling.result import Result


def track(*lefts, width=100):
    """A box in each frame, or nothing for None."""
    masks = np.zeros((len(lefts), *CANVAS), bool)
    for mask, left in zip(masks, lefts, strict=True):
        if left is not None:
            mask[50:150, left : left + width] = True
    return MaskSequence.from_masks(masks, CANVAS)


NOTHING = track(None, None)


def scores(protocol, predicted, truth):
    return {m.name: m.value for m in protocol(["a", "b"], predicted, truth)}


def test_a_wrong_way_costs_only_in_the_strict_protocol():
    predicted, truth = [track(10, 10), track(300, 300)], [track(10, 10), NOTHING]
    halved = {"J": 0.5, "F": 0.5, "J&F": 0.5}
    assert scores(strict, predicted, truth) == halved | {"T-Acc": True, "Exact-Acc": False}
    assert not scores(strict, [NOTHING, track(10, 10)], truth)["T-Acc"]
    assert scores(move, [NOTHING, track(10, 10)], truth)["T-Acc MOVE"]
    assert set(scores(move, predicted, truth).values()) == {1}


def test_move_counts_frames_without_the_action_and_strict_does_not():
    predicted, truth = [track(60, None), NOTHING], [track(10, None), NOTHING]
    assert scores(strict, predicted, truth)["J"] == pytest.approx(1 / 3)
    assert scores(move, predicted, truth)["J MOVE"] == pytest.approx((1 / 3 + 1) / 2)


def test_move_has_the_tighter_tolerance():
    predicted, truth = [track(14, 14), NOTHING], [track(10, 10), NOTHING]  # radii of 4 and 3
    assert scores(strict, predicted, truth)["F"] == 1
    assert scores(move, predicted, truth)["F MOVE"] < 0.6


@pytest.mark.parametrize(("protocol", "name"), [(strict, "N-Acc"), (move, "N-Acc MOVE")])
def test_an_empty_episode_gives_only_n_acc(protocol, name):
    assert scores(protocol, [NOTHING] * 2, [NOTHING] * 2) == {name: True}
    assert scores(protocol, [NOTHING, track(None, 5)], [NOTHING] * 2) == {name: False}


def test_classes_and_then_folds_count_equally():
    values = [(0, "a", 1.0), (0, "a", 1.0), (0, "a", 1.0), (0, "b", 0.0), (1, "c", 0.1)]
    rows = [Row("J", v, group, fold=f, query=str(n)) for n, (f, group, v) in enumerate(values)]
    result = estimate(rows)
    assert [result[key] for key in ("J fold 0", "J fold 1", "J")] == pytest.approx([50, 10, 30])


def test_the_interval_is_the_textbook_one_and_repeats_of_a_video_do_not_narrow_it():
    values = np.random.default_rng(0).random(400)
    rows = [Row("J", value, fold=0, query=str(n)) for n, value in enumerate(values)]
    for repeated in rows, rows * 9:
        assert estimate(repeated)["J ci95"] == pytest.approx(196 * stats.sem(values), rel=0.1)


@pytest.mark.parametrize(
    ("left", "other_score", "expected"),
    [
        (60, 0.2, {"Match-Acc": 1, "Pick-Acc": True}),
        (90, 0.9, {"Match-Acc": 0, "Pick-Acc": False}),
        (None, 0.4, {"Match-Acc": 0.5}),
    ],
)
def test_the_choice_of_a_way_and_of_an_object(left, other_score, expected):
    target, distractor = track(10, 10), track(140, 140)
    results = [Result(track(left, left), 0.4, bool(left)), Result(NOTHING, other_score, False)]
    measured = choices(results, [target, NOTHING], [target, distractor])
    assert {m.name: m.value for m in measured} == expected
