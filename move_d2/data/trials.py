"""The episodes of an evaluation. Each depends only on the seed, its fold and its number."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from detectron2.config import CfgNode

from vos_d2.errors import UserError

from .episodes import Episode, EpisodeSampler, Shot, Way, draw
from .records import FewShotDataset


@dataclass(frozen=True)
class Trial:
    episode: Episode
    fold: int | None  # None if no class was held out
    seed: Sequence[int]  # for the choice of frames
    benchmark: str  # whose protocol it follows


def list_trials(dataset: FewShotDataset, options: CfgNode) -> list[Trial]:
    """options: the config's EPISODES."""
    test, trials = options.TEST, []
    dataset.classes(options.TEST_FOLDS)
    for fold in sorted(set(options.TEST_FOLDS)) or [None]:
        classes = dataset.classes([] if fold is None else [fold])
        if test.CLASSES:
            classes = _among(classes, test.CLASSES)
        sampler = EpisodeSampler(dataset.videos, classes, test.WAYS, test.SHOTS, test.RELATIVES)
        seed = [test.SEED, fold or 0]
        generators = (np.random.default_rng([*seed, number, 0]) for number in range(test.COUNT))
        if test.CONTROL == "reversed":
            episodes = _reversal_episodes(sampler, dataset.reversals, generators)
        elif dataset.benchmark == "DANet":
            episodes = _danet_episodes(sampler, np.random.default_rng(seed))
        else:
            episodes = map(sampler, generators)
        trials += [
            Trial(episode, fold, [*seed, number, 1], dataset.benchmark)
            for number, episode in enumerate(episodes)
        ]
    return trials


def _among(classes: list[str], wanted: Sequence[str]) -> list[str]:
    if missing := [name for name in wanted if name not in classes]:
        raise UserError(
            f"EPISODES.TEST.CLASSES holds {missing[0]}, but the fold has {', '.join(classes)}."
        )
    return sorted(set(wanted))


def _reversal_episodes(
    sampler: EpisodeSampler, reversals: dict[str, str], generators: Iterator[np.random.Generator]
) -> Iterator[Episode]:
    """The ways are the same clips, forwards and backwards.

    Where the dataset pairs its classes with their reversals, the query shows both motions.
    """
    queries = [
        (video, action)
        for action, videos in sampler.queries.items()
        for video in videos
        if not reversals or reversals.get(action) in video.actions.keys() - {action}
    ]
    if not queries:
        raise UserError(
            "EPISODES.TEST.CONTROL reversed needs videos that show a class beside the time "
            "reversal that reversals.json gives it. See docs/datasets.md."
        )
    for rng in generators:
        [(query, action)] = draw(rng, queries, 1)
        way = sampler.way(rng, action, query)
        backwards = tuple(replace(shot, backwards=True) for shot in way.shots)
        reversal = reversals.get(action, f"{action}, backwards")
        yield Episode(query, action, (way, Way(reversal, backwards)))


def _danet_episodes(sampler: EpisodeSampler, rng: np.random.Generator) -> Iterator[Episode]:
    """For each class, one set of supports, and every other video of it as a query."""
    if sampler.ways != 1:
        raise UserError("YouTube-VIS's few-shot protocol is 1-way. Set EPISODES.TEST.WAYS 1.")
    for action, videos in sampler.videos.items():
        shuffled = draw(rng, videos, len(videos))
        way = Way(action, tuple(Shot(video, action) for video in shuffled[: sampler.shots]))
        yield from (Episode(query, action, (way,)) for query in shuffled[sampler.shots :])
