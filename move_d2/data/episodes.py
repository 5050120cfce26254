"""Episodes: which video is the query, and which are the examples of each way."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, takewhile

from numpy.random import Generator

from vos_d2.errors import UserError

from .records import Video


@dataclass(frozen=True)
class Shot:
    video: Video
    action: str
    backwards: bool = False


@dataclass(frozen=True)
class Way:
    action: str  # what the query is searched for
    shots: tuple[Shot, ...]


@dataclass(frozen=True)
class Episode:
    query: Video
    action: str  # the query was drawn for it; it need not be among the ways
    ways: tuple[Way, ...]


def draw[T](rng: Generator, options: Sequence[T], count: int) -> list[T]:
    """`count` different ones, or all of them if there are fewer."""
    return [options[i] for i in rng.choice(len(options), min(count, len(options)), replace=False)]


def kinship(first: str, second: str) -> int:
    """How many leading parts two names share: 2 for sports-gym-squat and sports-gym-lunge."""
    parts = zip(first.split("-"), second.split("-"), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], parts)))


class EpisodeSampler:
    """Draws N + 1 classes, of which N are the ways, and a query that shows any of them."""

    def __init__(
        self, videos: list[Video], classes: list[str], ways: int, shots: int, relatives: float
    ) -> None:
        self.classes, self.ways, self.shots, self.relatives = classes, ways, shots, relatives
        self.videos: dict[str, list[Video]] = {action: [] for action in classes}
        for video in videos:
            for action in video.actions.keys() & self.videos.keys():
                self.videos[action].append(video)
        if len(classes) < ways:
            raise UserError(
                f"{ways}-way episodes need {ways} classes, but there are only {len(classes)}: "
                f"{', '.join(classes)}. Lower WAYS under EPISODES, or choose other folds."
            )
        self.films = {  # of each video's performers
            action: [video.sources_of([action]) for video in shown]
            for action, shown in self.videos.items()
        }
        scarce = []
        for action, shown in self.videos.items():
            sources = Counter(source for films in self.films[action] for source in films)
            if len(shown) - max(sources.values(), default=0) < shots:
                raise UserError(
                    f"The class {action} has too few videos: {len(shown)}, from {len(sources)} "
                    f"sources. {shots}-shot episodes need a query and {shots} from other sources. "
                    "Add videos, lower SHOTS under EPISODES, or take it out of its fold."
                )
            scarce += [set(sources)] * (len(sources) == 2)
        self.queries = {  # a video made of two films must leave each class a support
            action: [v for v in shown if not any(films <= v.sources for films in scarce)]
            for action, shown in self.videos.items()
        }

    def __call__(self, rng: Generator) -> Episode:
        classes = draw(rng, self.classes, len(self.classes))
        if rng.random() < self.relatives:
            first = classes[0]
            classes.sort(key=lambda action: -kinship(first, action))
        classes = draw(rng, classes[: self.ways + 1], self.ways + 1)
        [action] = draw(rng, classes, 1)
        [query] = draw(rng, self.queries[action], 1)
        return Episode(query, action, tuple(self.way(rng, a, query) for a in classes[: self.ways]))

    def way(self, rng: Generator, action: str, query: Video) -> Way:
        usable = map(query.sources.isdisjoint, self.films[action])
        others = list(compress(self.videos[action], usable))
        return Way(action, tuple(Shot(video, action) for video in draw(rng, others, self.shots)))

    def near_miss(
        self, rng: Generator, action: str, avoided: Sequence[str], sources: set[str]
    ) -> Shot | None:
        """A video of one of the action's nearest relatives, from none of these sources."""
        others = [name for name in self.classes if name not in avoided]
        if not others:
            return None
        relative = max(draw(rng, others, len(others)), key=lambda name: kinship(action, name))
        [video] = draw(rng, self.videos[relative], 1)
        return None if video.sources & sources else Shot(video, relative)
