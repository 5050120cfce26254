"""From a trial to the model's input in evaluation."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from uuid import uuid4

import numpy as np
import torch
from numpy.random import Generator

from vos_d2.data.fitted import PRELOADED_FRAMES, FittedFrames, fit_frames
from vos_d2.errors import UserError
from vos_d2.modeling.cache import FeatureCache

from ..modeling.inputs import Example
from .episodes import Shot
from .examples import make_example
from .records import Video
from .sampling import clip_times, move_frames, support_frames
from .trials import Trial

RECENT_MEGABYTES = 256  # of decoded clips


@dataclass(frozen=True)
class TrialMapper:
    """Makes dictionaries of:

    frames: the query, uint8 RGB [T, 3, height, width]
    ways: N lists of `Example`
    key: equal for equal queries
    size: the (height, width) at which to return masks
    truth, trial: N `MaskSequence`, and the trial, for the evaluator and the oracles
    objects: the masks of all the query's objects
    """

    sides: tuple[int, int]  # the shorter side, and the most for the longer
    support_length: int
    frame_sampling: str
    still: bool  # every clip is its middle frame, repeated
    identity: str = field(default_factory=lambda: uuid4().hex)  # keeps other datasets' keys apart
    recent: FeatureCache = field(default_factory=lambda: FeatureCache(RECENT_MEGABYTES))

    def __call__(self, trial: Trial) -> dict[str, Any]:
        episode, query = trial.episode, trial.episode.query
        active = query.action_frames(episode.action)
        indices: Sequence[int] = active if trial.benchmark == "DANet" else range(len(query.frames))
        if self.still:
            indices = [active[len(active) // 2]] * min(len(indices), self.support_length)
        frames, size = self._query(query, tuple(indices))
        objects = query.annotation.read(size)
        truth = [query.action_masks(way.action, objects, size) for way in episode.ways]
        return {
            "frames": frames,
            "ways": [
                # Seeded by the shot's place, so that a reversed way shows the very same frames.
                [
                    self._example(shot, np.random.default_rng([*trial.seed, k, _name_seed(shot)]))
                    for k, shot in enumerate(way.shots)
                ]
                for way in episode.ways
            ],
            "size": size,
            "key": (self.identity, query.frames, tuple(indices)),
            "truth": [masks.on(indices) for masks in truth],
            "objects": [masks.on(indices) for masks in objects],
            "trial": trial,
        }

    def _example(self, shot: Shot, rng: Generator) -> Example:
        video, active = shot.video, shot.video.action_frames(shot.action)
        if self.still:
            indices = [active[len(active) // 2]] * self.support_length
        elif self.frame_sampling == "move":
            indices = move_frames(active, len(video.frames), self.support_length, False, rng)
        else:
            indices = support_frames(active, self.support_length)
        key = self.identity, video.frames, shot.action, shot.backwards, tuple(indices)
        return self.recent.get(key, partial(self._read_example, shot, indices, key))

    def _read_example(self, shot: Shot, indices: Sequence[int], key: Hashable) -> Example:
        video, active = shot.video, shot.video.action_frames(shot.action)
        frames, size = self._read(video, indices)
        track = video.action_masks(shot.action, video.annotation.read(size, indices), size)
        times = clip_times(range(len(indices)), [0]) if self.still else clip_times(indices, active)
        example = make_example(frames, track.on(indices), times, key)
        if not example.masks.any():
            raise UserError(
                f"The support mask of {shot.action} in video {video.name} is empty. "
                "Label the object, or remove the video."
            )
        if shot.backwards:
            return Example(frames.flip(0), example.masks.flip(0), 1 - example.times.flip(0), key)
        return example

    def _query(self, video: Video, indices: tuple[int, ...]) -> tuple[Any, tuple[int, int]]:
        if len(indices) > PRELOADED_FRAMES and indices == tuple(range(len(video.frames))):
            frames = FittedFrames.of(video.frames, self.sides)
            return frames, frames.size
        return self.recent.get((video.frames, indices), partial(self._read, video, indices))

    def _read(self, video: Video, indices: Sequence[int]) -> tuple[torch.Tensor, tuple[int, int]]:
        return fit_frames(video.frames.read(indices), self.sides)


def _name_seed(shot: Shot) -> int:
    return int.from_bytes(shot.video.name.encode(errors="replace"), "little")
