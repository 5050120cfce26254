"""From a trial to the model's input in evaluation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.random import Generator

from vos_d2.data.augmentation import fitted_size, resize
from vos_d2.data.masks import MaskSequence
from vos_d2.errors import UserError

from ..modeling.inputs import Example
from .episodes import Shot
from .records import Video
from .sampling import clip_times, even_frames, move_frames
from .trials import Trial


@dataclass(frozen=True)
class TrialMapper:
    """Makes dictionaries of:

    frames: the query, uint8 RGB [T, 3, height, width]
    ways: N lists of `Example`
    size: the (height, width) at which to return masks
    truth, trial: N `MaskSequence`, and the trial, for the evaluator and the oracles
    """

    sides: tuple[int, int]  # the shorter side, and the most for the longer
    support_length: int
    frame_sampling: str
    still: bool  # every clip is its middle frame, repeated

    def __call__(self, trial: Trial) -> dict[str, Any]:
        episode, query = trial.episode, trial.episode.query
        active = query.action_frames(episode.action)
        indices: Sequence[int] = active if trial.benchmark == "DANet" else range(len(query.frames))
        if self.still:
            indices = [active[len(active) // 2]] * len(indices)
        frames, size = self._read(query, indices)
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
            "truth": [MaskSequence([masks.codes[t] for t in indices], size) for masks in truth],
            "trial": trial,
        }

    def _example(self, shot: Shot, rng: Generator) -> Example:
        video, active = shot.video, shot.video.action_frames(shot.action)
        if self.still:
            indices = [active[len(active) // 2]] * self.support_length
        elif self.frame_sampling == "move":
            indices = move_frames(active, len(video.frames), self.support_length, False, rng)
        else:
            indices = even_frames(active, min(self.support_length, len(active)), 0.5)
        frames, size = self._read(video, indices)
        track = video.action_masks(shot.action, video.annotation.read(size), size)
        fitted = frames.shape[-2], frames.shape[-1]
        shares = [resize(track[t].astype(np.float32), fitted) for t in indices]
        masks = torch.from_numpy(np.stack(shares))
        if not masks.any():
            raise UserError(
                f"The support mask of {shot.action} in video {video.name} is empty. "
                "Label the object, or remove the video."
            )
        times = torch.from_numpy(clip_times(indices, active))
        if self.still:
            times = torch.linspace(0, 1, len(indices))
        if shot.backwards:
            return Example(frames.flip(0), masks.flip(0), 1 - times.flip(0))
        return Example(frames, masks, times)

    def _read(self, video: Video, indices: Sequence[int]) -> tuple[torch.Tensor, tuple[int, int]]:
        frames = []
        for frame in video.frames.read(indices):
            size = frame.shape[0], frame.shape[1]
            frames.append(resize(frame, fitted_size(size, *self.sides)))
        return torch.from_numpy(np.stack(frames)).permute(0, 3, 1, 2), size


def _name_seed(shot: Shot) -> int:
    return int.from_bytes(shot.video.name.encode(errors="replace"), "little")
