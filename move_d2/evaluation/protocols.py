"""Three ways to score an episode. Each takes the ways' classes, predictions and true masks."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from vos_d2.data.masks import MaskSequence, shared_area, total_area, union
from vos_d2.evaluation import j_and_f
from vos_d2.modeling.result import Result

from .estimates import Measurement

CANVAS = (241, 425)
Masks = Sequence[MaskSequence]

DESCRIPTIONS = {
    "strict": (
        "Scores without a suffix are strict. J and F: at full size, tolerance 0.008, over the "
        "frames where either mask has a pixel, then over the ways that are present or predicted "
        "(so a wrong way scores 0), then over the episodes that have a target. T-Acc: the share of "
        "those in which a present way is predicted; Exact-Acc: in which exactly the present ways "
        "are. N-Acc: the share of the others in which nothing is. Match-Acc: how often the way "
        "with the highest score is present, where only some are. Pick-Acc: how often a present "
        "way's mask, if it has one, covers more of its objects than of the query's others."
    ),
    "MOVE": (
        "Scores ending in MOVE follow that benchmark's code. J and F: at 241x425, tolerance 0.005, "
        "present ways only, over all frames, then each class's episodes, then the classes. T-Acc "
        "counts any predicted pixel, even of a wrong way."
    ),
    "DANet": (
        "Scores ending in DANet follow that benchmark's code: at 241x425, tolerance 0.008, over "
        "each class's frames, then the classes."
    ),
}


def describe(benchmark: str) -> str:
    return (
        f"{DESCRIPTIONS['strict']} {DESCRIPTIONS[benchmark]} Each is the mean over the folds. "
        "ci95 is half the width of a 95% bootstrap interval over query videos."
    )


def strict(actions: Sequence[str], predicted: Masks, truth: Masks) -> Iterator[Measurement]:
    found, present = ([any(masks.codes) for masks in side] for side in (predicted, truth))
    if not any(present):
        yield Measurement("N-Acc", not any(found))
        return
    ways = []
    for ours, theirs in zip(predicted, truth, strict=True):
        if frames := [t for t in range(len(ours)) if ours.codes[t] or theirs.codes[t]]:
            j, f = j_and_f((ours[t] for t in frames), (theirs[t] for t in frames))
            ways.append((j.mean(), f.mean()))
    yield from _region_scores("", *np.mean(ways, 0))
    yield Measurement("T-Acc", any(map(min, found, present)))
    yield Measurement("Exact-Acc", found == present)


def choices(results: Sequence[Result], truth: Masks, objects: Masks) -> Iterator[Measurement]:
    """Was the right way chosen for the query, and the right object for each way?"""
    present = [any(masks.codes) for masks in truth]
    if any(present) and not all(present):
        best = max(result.score for result in results)
        tied = [there for r, there in zip(results, present, strict=True) if r.score == best]
        yield Measurement("Match-Acc", sum(tied) / len(tied))
    everything = union(list(objects), len(truth[0]), truth[0].size).codes
    whole = total_area(everything)
    for result, true, there in zip(results, truth, present, strict=True):
        if there and result.found and total_area(true.codes) < whole:
            right = shared_area(result.masks.codes, true.codes)
            yield Measurement("Pick-Acc", 2 * right > shared_area(result.masks.codes, everything))


def move(actions: Sequence[str], predicted: Masks, truth: Masks) -> Iterator[Measurement]:
    ours, theirs = _label_maps(predicted, eroded=False), _label_maps(truth, eroded=True)
    if not theirs.any():
        yield Measurement("N-Acc MOVE", not ours.any())
        return
    for label, action in enumerate(actions, 1):
        if (true := theirs == label).any():
            j, f = j_and_f(ours == label, true, tolerance=0.005)
            yield from _region_scores(" MOVE", j.mean(), f.mean(), action)
    yield Measurement("T-Acc MOVE", bool(ours.any()))


def danet(actions: Sequence[str], predicted: Masks, truth: Masks) -> Iterator[Measurement]:
    j, f = j_and_f(_label_maps(predicted, eroded=False), _label_maps(truth, eroded=True))
    yield from _region_scores(" DANet", j.mean(), f.mean(), actions[0], len(j))


def _region_scores(
    suffix: str, j: float, f: float, group: str = "", weight: float = 1
) -> Iterator[Measurement]:
    for name, value in {"J": j, "F": f, "J&F": (j + f) / 2}.items():
        yield Measurement(name + suffix, value, group, weight)


def _label_maps(ways: Masks, eroded: bool) -> np.ndarray:
    """[T, *CANVAS]: 1 + the first way at each pixel, with the frame fitted and centred.

    The benchmarks resize true masks bilinearly and round down, which erodes them.
    """
    length, *size = ways[0].shape
    scale = min(CANVAS[0] / size[0], CANVAS[1] / size[1])
    height, width = (max(1, int(scale * side)) for side in size)
    top, left = (CANVAS[0] - height) // 2, (CANVAS[1] - width) // 2
    canvas = np.zeros((length, *CANVAS), np.uint16)
    for label, masks in reversed(list(enumerate(ways, 1))):
        for t in (t for t in range(length) if masks.codes[t]):
            share = cv2.resize(masks[t].astype(np.float32, order="C"), (width, height))
            inside = share >= 1 if eroded else share > 0.5
            canvas[t, top : top + height, left : left + width][inside] = label
    return canvas
