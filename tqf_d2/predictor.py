from collections.abc import Sequence
from pathlib import Path
from typing import Any

from vos_d2.data.video import VideoLike
from vos_d2.model_zoo import DEFAULTS
from vos_d2.modeling.result import Result
from vos_d2.predictor import KeptVideo, Predictor

from .config import add_tqf_config, check_tqf_config
from .data.mapper import ClipMapper


class TQFPredictor(Predictor):
    """Segments what sentences describe: `TQFPredictor(model)(video, ["the man waving"])`."""

    architecture, prompt_kind = "TQF", "sentences"
    add_config = staticmethod(add_tqf_config)
    check_config = staticmethod(check_tqf_config)

    def __init__(self, model: str | Path = DEFAULTS["TQF"], settings: Sequence[Any] = ()) -> None:
        super().__init__(model, settings)
        self.mapper = ClipMapper.from_config(self.cfg)

    def __call__(
        self, video: VideoLike | KeptVideo, sentences: str | Sequence[str], progress: bool = False
    ) -> list[Result]:
        """One result for each sentence. video: a path, or uint8 RGB [T, height, width, 3]."""
        sentences = [sentences] if isinstance(sentences, str) else list(sentences)
        with self._opened(video, progress) as kept:
            clip = self.mapper.prompt(kept.frames, sentences, kept.size)
            return self.model([clip | {"cache": kept.cache}])[0] if sentences else []
