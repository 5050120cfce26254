"""From a video of any length to each sentence's masks.

The network sees one window at a time. Its candidates are stitched into tracks and their masks wait
on disk, so that the choice among them is made over the whole video.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from scipy.special import expit
from torch import Tensor

from vos_d2.data.masks import MaskSequence, Rle
from vos_d2.modeling.cache import FeatureCache
from vos_d2.modeling.frames import TEMPORAL_WINDOW, cut_windows, frames_at_once
from vos_d2.modeling.painting import Painter
from vos_d2.modeling.result import Result, refuse_nan
from vos_d2.modeling.spill import LogitStore

from .network import TripleQueryFormer
from .stitching import Stitcher, Track
from .text import TextFeatures, TokenizedExpression


@dataclass(frozen=True)
class Request:
    tokens: list[TokenizedExpression]
    size: tuple[int, int]  # of the masks
    single: bool = False  # each sentence has exactly one target
    rivals: Sequence[Hashable] = ()  # by sentence; those with equal entries share no pixel
    ranked: Sequence[int] = ()  # the frames on which to return every candidate's mask


@dataclass(frozen=True)
class RankedResult(Result):
    """Its score is that of the best candidate."""

    proposals: dict[int, list[tuple[Rle | None, float]]]  # by ranked frame: masks and scores


@dataclass(frozen=True)
class _Window:
    frames: range
    tracks: list[list[Track]]  # [S][K]
    logits: Callable[[int, list[int]], Tensor]  # of a sentence's candidates: [k, T, h, w]


@dataclass(frozen=True)
class Segmenter:
    threshold: float
    window: int
    frames_per_pass: int
    temporal: bool  # the backbone looks across frames
    sentences_per_pass: int

    @torch.no_grad()
    def __call__(
        self,
        network: TripleQueryFormer,
        frames: Iterable[Tensor],
        request: Request,
        cache: FeatureCache | None = None,
    ) -> list[RankedResult]:
        """cache: keeps this video's features for the next request."""
        tokens, step = request.tokens, self.sentences_per_pass
        texts = [network.text_encoder(tokens[n : n + step]) for n in range(0, len(tokens), step)]
        stitchers = [Stitcher() for _ in tokens]
        windows: list[_Window] = []
        with LogitStore() as store:
            for clip, last in cut_windows(frames, self.window):
                start = windows[-1].frames.stop if windows else 0
                clip = clip.to(texts[0].words.device)
                windows.append(self._look(network, clip, start, texts, stitchers, cache))
                if not last:
                    windows[-1] = _spilled(windows[-1], store)
            painter = Painter((clip.shape[2], clip.shape[3]), request.size)
            results = dict(self._answer(windows, request, painter))
        return [results[sentence] for sentence in range(len(tokens))]

    def _look(
        self,
        network: TripleQueryFormer,
        clip: Tensor,
        start: int,
        texts: list[TextFeatures],
        stitchers: list[Stitcher],
        cache: FeatureCache | None,
    ) -> _Window:
        def remember(key: Hashable, make: Callable[[], Any]) -> Any:
            return cache.get((start, key), make) if cache else make()

        together = min(self.frames_per_pass, frames_at_once(clip))
        if self.temporal:  # whole windows, or this setting would change the features
            together = self.frames_per_pass + -self.frames_per_pass % TEMPORAL_WINDOW
        passes, pixels = network.infer(clip, texts, together, remember)
        fields = zip(*(vars(candidates).values() for candidates in passes), strict=True)
        logits, embeddings, identities, presence = map(torch.cat, fields)
        refuse_nan(logits)
        ends = torch.stack([embeddings[:, :, t] @ pixels[t].flatten(1) > 0 for t in (0, -1)], 1)
        summaries = [x.float().cpu().numpy() for x in (logits, identities, presence)]
        tracks = list(map(Stitcher.add, stitchers, *summaries, ends.cpu().numpy()))
        frames = range(start, start + len(clip))
        return _Window(frames, tracks, partial(_mask_logits, embeddings, pixels))

    def _answer(
        self, windows: list[_Window], request: Request, painter: Painter
    ) -> Iterator[tuple[int, RankedResult]]:
        groups = defaultdict(list)
        for sentence, rival in enumerate(request.rivals or range(len(request.tokens))):
            groups[rival].append(sentence)
        for group in groups.values():
            best = {s: max(t.logit for w in windows for t in w.tracks[s]) for s in group}
            frames: list[list[Rle | None]] = []
            for window in windows:
                chosen = [self._choose(window.tracks[s], best[s], request.single) for s in group]
                frames += _paint(window, group, chosen, painter)
            for sentence, codes in zip(group, zip(*frames, strict=True), strict=True):
                masks, score = MaskSequence(codes, request.size), float(expit(best[sentence]))
                proposals = _proposals(windows, sentence, request.ranked, painter)
                yield sentence, RankedResult(masks, score, any(codes), proposals)

    def _choose(self, tracks: list[Track], best: float, single: bool) -> list[int]:
        above = [k for k, track in enumerate(tracks) if expit(track.logit) > self.threshold]
        if not single:
            return above
        top = max(range(len(tracks)), key=lambda k: tracks[k].logit)
        return [top] if top in above or tracks[top].logit == best else []


def _mask_logits(
    embeddings: Tensor, pixels: list[Tensor], sentence: int, chosen: list[int]
) -> Tensor:
    own = embeddings[sentence, chosen]
    logits = [own[:, t] @ maps.flatten(1) for t, maps in enumerate(pixels)]
    return torch.stack(logits, 1).unflatten(2, pixels[0].shape[1:])


def _spilled(window: _Window, store: LogitStore) -> _Window:
    places = [
        [store.put(masks) for masks in window.logits(sentence, list(range(len(tracks))))]
        for sentence, tracks in enumerate(window.tracks)
    ]

    def logits(sentence: int, chosen: list[int]) -> Tensor:
        return torch.stack([store.get(places[sentence][k]) for k in chosen])

    return _Window(window.frames, window.tracks, logits)


def _paint(
    window: _Window, group: list[int], chosen: list[list[int]], painter: Painter
) -> list[list[Rle | None]]:
    """[T][sentence of the group]. Rivals have at most one candidate each."""
    shown = [n for n, candidates in enumerate(chosen) if candidates]
    frames: list[list[Rle | None]] = [[None] * len(group) for _ in window.frames]
    if shown:
        logits = torch.cat([window.logits(group[n], chosen[n]) for n in shown])
        for codes, masks in zip(frames, logits.unbind(1), strict=True):
            equal = torch.ones(len(shown))
            painted = painter.rivals(masks, equal) if len(shown) > 1 else [painter.union(masks)]
            for n, code in zip(shown, painted, strict=True):
                codes[n] = code
    return frames


def _proposals(
    windows: list[_Window], sentence: int, ranked: Sequence[int], painter: Painter
) -> dict[int, list[tuple[Rle | None, float]]]:
    proposals = {}
    for window in windows:
        if frames := [t for t in ranked if t in window.frames]:
            tracks = window.tracks[sentence]
            logits = window.logits(sentence, list(range(len(tracks))))
            for t in frames:
                codes = painter.each(logits[:, t - window.frames.start])
                scores = (float(expit(track.logit)) for track in tracks)
                proposals[t] = list(zip(codes, scores, strict=True))
    return proposals
