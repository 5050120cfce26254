"""What the two predictors share: a model from its checkpoint alone, and videos kept encoded."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from detectron2.config import CfgNode
from torch import Tensor
from tqdm import tqdm

from .config import load_config, read_config_file
from .data.fitted import FittedFrames
from .data.video import VideoLike, open_video
from .engine.device import check_device, keep_freed_memory
from .engine.loading import find_weights, load_trained
from .errors import UserError
from .modeling.cache import FeatureCache

KEPT_MEGABYTES = 4096


@dataclass(frozen=True)
class KeptVideo:
    """From `Predictor.keep`. Each prompt after the first reuses its features."""

    owner: "Predictor"
    frames: Tensor | FittedFrames
    length: int
    size: tuple[int, int]
    cache: FeatureCache


class Predictor:
    architecture: str
    prompt_kind: str
    add_config: Callable[[CfgNode], None]
    check_config: Callable[[CfgNode], None]

    def __init__(self, model: str | Path, settings: Sequence[Any] = ()) -> None:
        """model: a checkpoint, or its name in the model zoo. settings: KEY, VALUE, KEY, VALUE..."""
        path = find_weights(str(model))
        if read_config_file(path).MODEL.get("META_ARCHITECTURE") != self.architecture:
            raise UserError(
                f"{model} is not a {self.architecture} model, so it takes no {self.prompt_kind}."
            )
        kind = type(self)
        self.cfg = load_config(kind.add_config, kind.check_config, path, list(map(str, settings)))
        check_device(self.cfg.MODEL.DEVICE)
        keep_freed_memory()
        self.model: Any = load_trained(self.cfg, path)
        self.sides = self.cfg.INPUT.MIN_SIZE_TEST, self.cfg.INPUT.MAX_SIZE_TEST

    def keep(self, video: VideoLike, megabytes: float = KEPT_MEGABYTES) -> KeptVideo:
        """Pass the result in place of the video. Features beyond `megabytes` are made anew."""
        source = open_video(video)
        fitted = FittedFrames.of(source, self.sides)
        frames = fitted.preloaded(len(source)) if megabytes else fitted
        cache = FeatureCache(megabytes, evict=False)
        return KeptVideo(self, frames, len(source), fitted.size, cache)

    @contextmanager
    def _opened(self, video: VideoLike | KeptVideo, progress: bool) -> Iterator[KeptVideo]:
        kept = video if isinstance(video, KeptVideo) else self.keep(video, 0)
        if kept.owner is not self:
            raise UserError("Another predictor kept this video. Call keep() on this one.")
        if not progress or isinstance(kept.frames, Tensor):
            yield kept
            return
        with tqdm(desc="Segmenting", total=kept.length, unit="frame") as bar:
            yield replace(kept, frames=replace(kept.frames, on_frame=bar.update))
