"""From an episode to the model's input in training."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.random import Generator

from vos_d2.data.augmentation import ClipAugmentation
from vos_d2.data.masks import union
from vos_d2.errors import reading

from ..modeling.inputs import NO_CLASS, Example, TrainingEpisode
from .episodes import EpisodeSampler, draw, kinship
from .pasting import paste
from .records import Video
from .sampling import clip_times, even_frames, move_frames

PADDING_GREY = 114  # close to the mean that the model subtracts


@dataclass(frozen=True)
class _Clip:
    sources: set[str]
    actions: list[str]  # of its regions; the first is the one that it was drawn for
    categories: list[str]
    frames: np.ndarray  # [T, height, width, 3]
    masks: np.ndarray  # [1 + R, T, height, width]: the foreground, then the regions
    times: np.ndarray


@dataclass(frozen=True)
class TrainingMapper:
    """Makes a `TrainingEpisode`, under "training", and the keys of `TrialMapper` for a picture."""

    actions: dict[str, int]  # the training classes, and their rows in the classifiers
    categories: dict[str, int]
    augmentation: ClipAugmentation
    flip: bool
    clip_length: int
    support_length: int
    frame_sampling: str
    shared_clips: bool
    pasting: float  # the share of clips that get a near miss pasted in

    def __call__(self, sampler: EpisodeSampler, rng: Generator) -> dict[str, Any]:
        episode = sampler(rng)
        # One flip for all clips: mirrored, "left" matches only other mirrored "left"s.
        flip = self.flip and rng.random() < 0.5
        shots = [shot for way in episode.ways for shot in way.shots]
        clips = [self._clip(episode.query, episode.action, self.clip_length, flip, rng)]
        clips += [self._clip(s.video, s.action, self.support_length, flip, rng) for s in shots]
        for v, clip in enumerate(clips):
            if rng.random() < self.pasting:
                taken = set().union(*(other.sources for other in clips))
                avoided = [*clip.actions, *(way.action for way in episode.ways if v == 0)]
                if miss := sampler.near_miss(rng, clip.actions[0], avoided, taken):
                    length = self.support_length if v else self.clip_length
                    donor = self._clip(miss.video, miss.action, length, flip, rng)
                    clips[v] = _with_pasted(clip, donor, rng)

        most = max(len(clip.actions) for clip in clips)
        supports = [most * np.arange(1, len(clips)).reshape(sampler.ways, sampler.shots)]
        if self.shared_clips and self.support_length >= self.clip_length:
            for query in clips[1:]:
                ways = _further_ways(query, clips, most, sampler.ways, rng)
                if not len(ways):  # it shares a film with every other clip
                    break
                supports.append(np.repeat(ways[:, None], sampler.shots, 1))
        batch = self._stack(clips, most, np.stack(supports))
        examples = [
            [Example(batch.frames[v], batch.regions[v, 0], batch.times[v]) for v in way // most]
            for way in supports[0]
        ]
        return {
            "training": batch,
            "name": ", ".join(video.name for video in [episode.query, *(s.video for s in shots)]),
            "frames": batch.frames[0],
            "ways": [way for way in examples if all(shot.masks.any() for shot in way)],
            "size": tuple(batch.frames.shape[-2:]),
        }

    def _clip(self, video: Video, action: str, length: int, flip: bool, rng: Generator) -> _Clip:
        active, length = video.action_frames(action), min(length, self.clip_length)
        if self.frame_sampling == "move":
            indices = move_frames(active, len(video.frames), length, True, rng)
        else:
            indices = even_frames(active, length, rng.random())
        indices = even_frames(indices, self.clip_length, 0.5)  # all clips share one batch

        with reading(video.name):
            frames = np.stack(list(video.frames.read(indices)))
            size = frames.shape[1:3]
            objects = video.annotation.read(size, indices)
        actions = [action, *(a for a in video.actions if a != action and a in self.actions)]
        tracks = [union(objects, len(video.frames), size)]
        tracks += [video.action_masks(name, objects, size) for name in actions]
        masks = np.array([[track[t] for t in indices] for track in tracks])
        frames, masks = self.augmentation(frames, masks, flip, rng)
        categories = [video.actions[name][0].category for name in actions]
        times = clip_times(indices, active)
        return _Clip(video.sources, actions, categories, frames, masks, times)

    def _stack(self, clips: list[_Clip], regions: int, supports: np.ndarray) -> TrainingEpisode:
        size = np.max([clip.frames.shape[1:3] for clip in clips], 0)
        frames = np.full((len(clips), self.clip_length, *size, 3), PADDING_GREY, np.uint8)
        masks = np.zeros((len(clips), 1 + regions, self.clip_length, *size), bool)
        labels = np.full((2, len(clips), regions), NO_CLASS)
        for v, clip in enumerate(clips):
            count, _, height, width = clip.masks.shape
            frames[v, :, :height, :width] = clip.frames
            masks[v, :count, :, :height, :width] = clip.masks
            for r, (action, category) in enumerate(zip(clip.actions, clip.categories, strict=True)):
                labels[:, v, r] = self.actions[action], self.categories[category]
        return TrainingEpisode(
            frames=torch.from_numpy(frames).permute(0, 1, 4, 2, 3),
            times=torch.from_numpy(np.stack([clip.times for clip in clips])),
            foreground=torch.from_numpy(masks[:, 0]),
            regions=torch.from_numpy(masks[:, 1:]),
            actions=torch.from_numpy(labels[0]),
            categories=torch.from_numpy(labels[1]),
            supports=torch.from_numpy(supports),
        )


def _with_pasted(clip: _Clip, donor: _Clip, rng: Generator) -> _Clip:
    """The clip with the donor's first region as one more, if there is room for it."""
    if not (result := paste(clip.frames, clip.masks[1:], donor.frames, donor.masks[1], rng)):
        return clip
    frames, pasted = result
    return _Clip(
        sources=clip.sources | donor.sources,
        actions=[*clip.actions, donor.actions[0]],
        categories=[*clip.categories, donor.categories[0]],
        frames=frames,
        masks=np.stack([clip.masks[0] | pasted, *(clip.masks[1:] & ~pasted), pasted]),
        times=clip.times,
    )


def _further_ways(
    query: _Clip, clips: list[_Clip], regions: int, count: int, rng: Generator
) -> np.ndarray:
    """Regions of the other clips: those that match this one first, then its near misses."""
    others = [
        (v * regions + r, action)
        for v, clip in enumerate(clips)
        if not clip.sources & query.sources
        for r, action in enumerate(clip.actions)
    ]
    others = draw(rng, others, len(others))
    matching = list({action: i for i, action in others if action in query.actions}.values())
    others.sort(key=lambda other: -max(kinship(other[1], action) for action in query.actions))
    missing = [index for index, action in others if action not in query.actions]
    return np.resize(matching[: max(1, count - 1)] + missing or matching, count * bool(others))
