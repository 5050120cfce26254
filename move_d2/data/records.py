"""What every reader returns."""

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass, field

from vos_d2.data.annotations import Annotation
from vos_d2.data.masks import MaskSequence, union
from vos_d2.data.video import Frames
from vos_d2.errors import UserError


@dataclass(frozen=True)
class Performance:
    """One object doing one action."""

    actor: int  # an index into the video's objects
    category: str  # what kind of object it is
    frames: Sequence[int]  # on which it does so and can be seen, ascending
    source: str = ""  # if it was cut from another film than its video


@dataclass(frozen=True)
class Video:
    name: str
    source: str  # clips that were cut from one film share it
    frames: Frames
    annotation: Annotation
    actions: dict[str, list[Performance]]

    @property
    def sources(self) -> set[str]:
        return {self.source} | self.sources_of(self.actions)

    def sources_of(self, actions: Container[str]) -> set[str]:
        shown = (each for action, each in self.actions.items() if action in actions)
        return {performance.source or self.source for each in shown for performance in each}

    def action_frames(self, action: str) -> list[int]:
        return sorted({t for performance in self.actions[action] for t in performance.frames})

    def action_masks(
        self, action: str, objects: list[MaskSequence], size: tuple[int, int]
    ) -> MaskSequence:
        """The union of the objects that do the action, while they do it."""
        tracks = []
        for performance in self.actions.get(action, ()):
            codes, active = objects[performance.actor].codes, set(performance.frames)
            tracks.append(
                MaskSequence([c if t in active else None for t, c in enumerate(codes)], size)
            )
        return union(tracks, len(self.frames), size)


@dataclass(frozen=True)
class FewShotDataset:
    videos: list[Video]
    folds: list[list[str]]  # the classes of each
    benchmark: str = "MOVE"  # whose protocol scores it: this, or "DANet"
    reversals: dict[str, str] = field(default_factory=dict)  # what a class looks like backwards

    def classes(self, folds: Sequence[int]) -> list[str]:
        """Those of some folds. No folds means every class."""
        for fold in folds:
            if fold not in range(len(self.folds)) or isinstance(fold, bool | float):
                known = (
                    f"folds 0 to {len(self.folds) - 1}" if self.folds else "no folds: set it to []"
                )
                raise UserError(f"EPISODES.TEST_FOLDS holds {fold!r}, but the dataset has {known}.")
        if not self.folds:
            return sorted({action for video in self.videos for action in video.actions})
        return sorted({name for f in folds or range(len(self.folds)) for name in self.folds[f]})

    def for_training(self, test_folds: Sequence[int]) -> tuple[list[Video], list[str]]:
        """The other classes, and the videos whose source never shows a held-out one."""
        held_out = set(self.classes(test_folds)) if test_folds else set()
        classes = [name for name in self.classes([]) if name not in held_out]
        if not classes:
            raise UserError("EPISODES.TEST_FOLDS holds out every class. Leave a fold to train on.")
        spoilt = {source for video in self.videos for source in video.sources_of(held_out)}
        videos = [video for video in self.videos if not video.sources & spoilt]
        # An episode needs two sources of a class, and holding out may have left it only one.
        lost = repeated_actions(self.videos) - repeated_actions(videos)
        return videos, [name for name in classes if name not in lost]


def repeated_actions(videos: list[Video]) -> set[str]:
    """Those that are shown in more than one source."""
    shown = {(a, source) for v in videos for a in v.actions for source in v.sources_of([a])}
    return {action for action, count in Counter(a for a, _ in shown).items() if count > 1}
