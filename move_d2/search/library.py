"""Index each stretch of each video once. A search ranks the index, then segments the best."""

import hashlib
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from platformdirs import user_cache_path
from torch import Tensor
from tqdm import tqdm

from vos_d2.data.fitted import fit_frames
from vos_d2.data.video import Frames, open_video
from vos_d2.engine.checkpoint import weights_hash
from vos_d2.errors import UserError
from vos_d2.modeling.cache import FeatureCache
from vos_d2.modeling.frames import stack_frames
from vos_d2.modeling.precision import autocast
from vos_d2.modeling.result import Result

from ..data.sampling import clip_times, support_frames
from ..modeling.movers import split_movers
from ..modeling.prototypes import Prototypes
from ..predictor import DMAPredictor, Prompt
from .files import find_videos, stamp
from .index import Index

WINDOW = 32
SHORTLIST_FACTOR = 2  # the network looks again at this many times the hits that are asked for
COMPARED = ("cls", "course", "path", "signature")  # all that the matching score reads


@dataclass(frozen=True)
class Hit:
    video: Path
    frames: range
    score: float
    result: Result | None = None  # on those frames


class MotionLibrary:
    def __init__(
        self,
        folder: str | Path,
        predictor: DMAPredictor,
        index: str | Path | None = None,
        window: int = WINDOW,
    ) -> None:
        """index: by default, a file in the user's cache. window: frames that a motion lasts."""
        self.folder, self.predictor, self.window = Path(folder).expanduser(), predictor, window
        if not self.folder.is_dir():
            raise UserError(f"The library {folder} is not a folder.")
        if window < 2:
            raise UserError(f"A window of {window} frames shows no motion. Make it at least 2.")
        place = hashlib.sha256(os.fsencode(self.folder.resolve())).hexdigest()[:16]
        self.length = predictor.cfg.INPUT.FRAMES_PER_CLIP
        encoder = [weights_hash(predictor.model), predictor.sides, self.length, window]
        path = Path(index or user_cache_path("vos-d2") / f"{place}.sqlite")
        self.index = Index(path, json.dumps(encoder))

    def update(self, progress: bool = False) -> dict[Path, str]:
        """Index what is new or changed. Returns the videos that were passed over, and why."""
        known, skipped = self.index.stamps(), {}
        videos = list(find_videos(self.folder))
        if not videos:
            raise UserError(f"There are no videos or folders of frames in {self.folder}.")
        for video in tqdm(videos, "Indexing", unit="video", disable=not progress):
            name = video.relative_to(self.folder).as_posix()
            try:
                current = stamp(video)
                movers = None if known.get(name) == current else self._movers(open_video(video))
            except (UserError, OSError) as error:
                skipped[video] = str(error)
                continue
            if movers is not None:
                self.index.put(name, current, movers)
            known.pop(name, None)
        self.index.remove(list(known))
        return skipped

    @torch.no_grad()
    def rank(self, motion: Prototypes, count: int) -> list[Hit]:
        """The best stretches that do not overlap, by the index alone."""
        videos = self.index.movers()
        if not videos:
            raise UserError(f"No video in {self.folder} has been indexed.")
        names = [name for name, movers in videos.items() for _ in range(len(movers))]
        movers = np.concatenate(list(videos.values()))
        scores = np.concatenate(
            [self._scores(part, motion) for part in np.array_split(movers, 1 + len(movers) // 4096)]
        )
        hits: list[Hit] = []
        for row in np.argsort(-scores, kind="stable"):
            video, frames = self.folder / names[row], range(*movers["frames"][row])
            if not any(hit.video == video and _overlap(hit.frames, frames) for hit in hits):
                hits.append(Hit(video, frames, float(scores[row])))
            if len(hits) >= count:
                break
        return hits

    def search(self, prompt: Prompt, count: int = 10) -> list[Hit]:
        """The best stretches, with masks. Call `update` first."""
        motion = self.predictor.describe(prompt)
        hits = [self._segment(hit, motion) for hit in self.rank(motion, SHORTLIST_FACTOR * count)]
        return sorted(hits, key=lambda hit: -hit.score)[:count]

    @torch.no_grad()
    def _segment(self, hit: Hit, motion: Prototypes) -> Hit:
        model = self.predictor.model
        frames, size = fit_frames(open_video(hit.video).read(hit.frames), self.predictor.sides)
        with autocast(model.device, model.precision):
            [result] = model.segmenter(frames, motion, size, FeatureCache(0))
        return Hit(hit.video, hit.frames, result.score, result)

    def _scores(self, movers: np.ndarray, motion: Prototypes) -> np.ndarray:
        model = self.predictor.model
        stored = {
            name: torch.from_numpy(movers[name].copy())[None].to(model.device) for name in COMPARED
        }
        logits = model.segmenter.network.matching_score(replace(motion, **stored), motion)
        return logits[0].sigmoid().cpu().numpy()

    @torch.no_grad()
    def _movers(self, frames: Frames) -> np.ndarray:
        """A record for each object in each window: its [first, stop) frames and its prototypes."""
        model, records = self.predictor.model, []
        network = model.segmenter.network
        for window, clip, times in self._clips(frames):
            with autocast(model.device, model.precision):
                features = network.encoder(*(x[None].to(model.device) for x in (clip, times)))
                foreground = network.proposal_generator(features.levels)[0] > 0
                looks = features.levels[0][0].float().cpu().numpy()
                masks = torch.from_numpy(split_movers(foreground.cpu().numpy(), looks))
                found = network.prototypes(features, masks[None].to(model.device, torch.float32))
            parts = {name: getattr(found, name)[0].half().cpu().numpy() for name in COMPARED}
            fields = [("frames", "<i4", (2,)), *((n, "<f2", v.shape[1:]) for n, v in parts.items())]
            records += [
                ((window.start, window.stop), *row) for row in zip(*parts.values(), strict=True)
            ]
        return np.array(records, fields)

    def _clips(self, frames: Frames) -> Iterator[tuple[range, Tensor, Tensor]]:
        """Windows overlap by about half. The video is read once, and only their frames are kept."""
        spare = len(frames) - self.window
        windows = [range(len(frames))]
        if spare > self.window // 4:
            starts = np.linspace(0, spare, 1 + round(2 * spare / self.window), dtype=int).tolist()
            windows = [range(start, start + self.window) for start in starts]
        samples = [support_frames(window, self.length) for window in windows]
        wanted = sorted({t for indices in samples for t in indices})
        stream, held = zip(wanted, frames.read(wanted), strict=True), {}
        for window, indices in zip(windows, samples, strict=True):
            while indices[-1] not in held:
                t, frame = next(stream)
                held[t] = fit_frames([frame], self.predictor.sides)[0][0]
            held = {t: frame for t, frame in held.items() if t >= window.start}
            times = torch.from_numpy(clip_times(indices, window))
            yield window, stack_frames([held[t] for t in indices]), times


def _overlap(first: range, second: range) -> bool:
    return first.start < second.stop and second.start < first.stop
