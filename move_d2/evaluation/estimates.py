"""Averages of episodes' scores, with their 95% intervals."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array

RESAMPLES = 1000


@dataclass(frozen=True)
class Measurement:
    name: str
    value: float  # from 0 to 1
    group: str = ""  # groups are averaged one by one, then count equally
    weight: float = 1.0


@dataclass(frozen=True, kw_only=True)
class Row(Measurement):
    fold: int | None
    query: str


def estimate(rows: Sequence[Row]) -> dict[str, float]:
    """In percent: each name's mean over the folds, its interval's half-width, and each fold's."""
    by_name: dict[str, dict[int | None, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        by_name[row.name][row.fold].append(row)
    means, intervals = {}, {}
    of_folds: dict[str, float] = {}
    for name, folds in sorted(by_name.items()):
        samples = {fold: 100 * _resampled_means(each, fold) for fold, each in folds.items()}
        overall = np.mean(list(samples.values()), 0)
        low, high = np.nanpercentile(overall[1:], [2.5, 97.5])
        means[name], intervals[f"{name} ci95"] = float(overall[0]), float(high - low) / 2
        if len(folds) > 1:
            of_folds |= {f"{name} fold {fold}": float(each[0]) for fold, each in samples.items()}
    return means | intervals | of_folds


def _resampled_means(rows: list[Row], fold: int | None) -> np.ndarray:
    """The mean itself, then its bootstrap resamples.

    Whole query videos are resampled, because the episodes of one video succeed or fail together.
    """
    _, queries = np.unique([row.query for row in rows], return_inverse=True)
    _, groups = np.unique([row.group for row in rows], return_inverse=True)
    values, weights = np.array([(r.value, r.weight) for r in rows]).T
    count = queries.max() + 1
    drawn = np.random.default_rng(fold or 0).multinomial(count, [1 / count] * count, RESAMPLES)
    repeats = np.vstack([np.ones(count), drawn])
    sums, totals = (
        repeats @ coo_array((x, (queries, groups))) for x in (values * weights, weights)
    )
    means = np.divide(sums, totals, out=np.full_like(sums, np.nan), where=totals > 0)
    return np.nanmean(means, 1)
