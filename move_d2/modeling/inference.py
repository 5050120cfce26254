"""From a video of any length and its examples to each way's masks."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor

from vos_d2.data.masks import MaskSequence, Rle
from vos_d2.errors import UserError
from vos_d2.modeling.cache import FeatureCache
from vos_d2.modeling.frames import cut_windows
from vos_d2.modeling.painting import Painter
from vos_d2.modeling.result import Result, refuse_nan
from vos_d2.modeling.spill import LogitStore, Spilled

from .inputs import Example
from .movers import split_movers, territory
from .network import MotionAppearanceNetwork, Query, mask_cells
from .prototypes import Prototypes

FRAGMENT_SHARE = 0.03  # of the area of a frame's largest object
LEAST_PRESENCE = 0.5  # of a window's frames; on fewer, an object's score is mostly noise
AS_GOOD = 0.3  # an object whose logit is this close to the best one's is part of the answer too


@dataclass(frozen=True)
class Clip:
    """Frames spread evenly over a window."""

    indices: Tensor  # in the window
    query: Query


@dataclass(frozen=True)
class Segmenter:
    network: MotionAppearanceNetwork
    threshold: float
    window: int  # the most consecutive frames that are taken as one motion; 0: the whole video
    clip_length: int  # a window is dealt out into clips of about this many frames; 0: it is one
    per_window: bool  # each window is judged alone, instead of by the mean over all
    exclusive: bool  # a pixel that several ways claim goes to the surest alone
    choose_movers: bool = False  # the decoder draws every object, and each is scored on its own

    @property
    def device(self) -> torch.device:
        return self.network.encoder.normalizer.mean.device

    def describe(self, ways: Sequence[Sequence[Example]], cache: FeatureCache) -> Prototypes:
        """[1, N, ...]. Examples may differ in length and size, and ways in their shots."""
        described = []
        for number, examples in enumerate(ways):
            shots = [cache.get(e.key, partial(self._describe, e, number)) for e in examples]
            described.append(Prototypes.concatenate(shots, 1).map(lambda x: x.mean(1, True)))
        return Prototypes.concatenate(described, 1)

    def _describe(self, example: Example, way: int) -> Prototypes:
        _check_example(example, way)
        parts = example.frames, example.masks, example.times
        frames, masks, times = (part[None].to(self.device) for part in parts)
        return self.network.prototypes(self.network.encoder(frames, times), mask_cells(masks[None]))

    def clips(self, window: Tensor, cache: FeatureCache, key: Hashable | None) -> Iterator[Clip]:
        count = max(1, round(len(window) / (self.clip_length or len(window))))
        for first in range(count):
            indices = torch.arange(first, len(window), count)
            query = cache.get(key and (key, first), partial(self._encode, window, indices))
            yield Clip(indices, query)

    def _encode(self, window: Tensor, indices: Tensor) -> Query:
        parts = window[indices], torch.linspace(0, 1, len(window))[indices]
        clips = self.network.encoder(*(part[None].to(self.device) for part in parts))
        return self.network.prepare_query(clips)

    def look(self, clips: Iterable[Clip], ways: Prototypes) -> tuple[Tensor, Tensor]:
        """One window's mask logits [N, T, h, w] and match logits [N]."""
        if not self.choose_movers:
            return self._decode(clips, ways)
        clips = list(clips)
        masks, _ = self._decode(clips, ways)
        movers, matches = self._score_movers(clips, ways)
        best = matches.amax(0)
        chosen = matches >= best - AS_GOOD
        if self.exclusive:
            chosen &= matches == matches.amax(1, keepdim=True)
        for logits, own in zip(masks, chosen.T.numpy(), strict=True):
            kept = territory(movers[own].any(0), movers[~own].any(0)) & own.any()
            logits.copy_(logits.where(torch.from_numpy(kept).to(self.device), -logits.abs()))
        return masks, best

    def _score_movers(self, clips: list[Clip], ways: Prototypes) -> tuple[np.ndarray, Tensor]:
        """bool [R, T, h, w] and logits [R, N]. Objects are followed through the whole window."""
        network, order = self.network, torch.cat([clip.indices for clip in clips]).argsort()
        proposals = torch.cat([clip.query.proposals[0] for clip in clips])[order]
        looks = torch.cat([clip.query.clips.levels[0][0] for clip in clips])[order]
        movers = split_movers(
            (proposals > 0).cpu().numpy(), looks.float().cpu().numpy(), FRAGMENT_SHARE
        )
        lasting = movers[1:][movers[1:].any((2, 3)).mean(1) > LEAST_PRESENCE]
        movers = lasting if len(lasting) else movers[:1]
        regions, matches = torch.from_numpy(movers)[None].to(self.device, torch.float32), []
        for clip in clips:
            found = network.prototypes(clip.query.clips, regions[:, :, clip.indices])
            matches.append(network.matching_score(found.map(lambda x: x[0, :, None]), ways))
        return movers, torch.stack(matches).mean(0).float().cpu()

    def _decode(self, clips: Iterable[Clip], ways: Prototypes) -> tuple[Tensor, Tensor]:
        indices, predictions = zip(
            *((c.indices, self.network(c.query, ways)) for c in clips), strict=True
        )
        masks = torch.cat([prediction.masks[0] for prediction in predictions], 1)
        matches = torch.stack([prediction.matches[0] for prediction in predictions]).mean(0)
        return masks[:, torch.cat(indices).argsort()], matches.float().cpu()

    def __call__(
        self,
        frames: Iterable[Tensor],
        ways: Prototypes,
        size: tuple[int, int],
        cache: FeatureCache,
        key: Hashable | None = None,
        known_scores: Tensor | None = None,
    ) -> list[Result]:
        """key: names the video in the cache. known_scores [N]: an oracle's, to replace ours."""
        windows: list[list[Spilled] | Tensor] = []
        matches, painted = [], []
        with LogitStore() as store:
            for number, (window, last) in enumerate(cut_windows(frames, self.window)):
                masks, match = self.look(self.clips(window, cache, key and (key, number)), ways)
                windows.append(masks if last else [store.put(way) for way in masks])
                matches.append(match)
            scores = self._scores(torch.stack(matches), known_scores)
            painter = Painter((window.shape[2], window.shape[3]), size)
            for held, own in zip(windows, scores, strict=True):
                masks = held if isinstance(held, Tensor) else torch.stack([*map(store.get, held)])
                painted += self.paint(masks, own, painter)
        ways_codes = zip(zip(*painted, strict=True), scores.amax(0).tolist(), strict=True)
        return [Result(MaskSequence(codes, size), score, any(codes)) for codes, score in ways_codes]

    def _scores(self, matches: Tensor, known: Tensor | None) -> Tensor:
        """[windows, N], from 0 to 1."""
        refuse_nan(matches)
        scores = (matches if self.per_window else matches.mean(0)).sigmoid()
        return (scores if known is None else known).expand_as(matches)

    def paint(self, masks: Tensor, scores: Tensor, painter: Painter) -> list[list[Rle | None]]:
        """[T][N]. A way that scores above the threshold gets its mask."""
        chosen = (scores > self.threshold).nonzero()[:, 0].tolist()
        frames: list[list[Rle | None]] = [[None] * len(scores) for _ in range(masks.shape[1])]
        for codes, logits in zip(frames, masks[chosen].unbind(1) if chosen else (), strict=False):
            painted = (
                painter.rivals(logits, scores[chosen]) if self.exclusive else painter.each(logits)
            )
            for way, code in zip(chosen, painted, strict=True):
                codes[way] = code
        return frames


def _check_example(example: Example, way: int) -> None:
    length, _, *size = example.frames.shape
    if example.masks.shape != (length, *size):
        raise UserError(
            f"An example of way {way} has frames of {(length, *size)} in length, height and width, "
            f"but masks of {tuple(example.masks.shape)}. Give one mask of its size for each frame."
        )
    if not example.masks.any():
        raise UserError(f"An example of way {way} has an empty mask. Mark the object that moves.")
