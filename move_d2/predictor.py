from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from vos_d2.data.video import VideoLike
from vos_d2.errors import UserError
from vos_d2.model_zoo import DEFAULTS
from vos_d2.modeling.precision import autocast
from vos_d2.modeling.result import Result
from vos_d2.predictor import KeptVideo, Predictor

from .config import add_dma_config, check_dma_config
from .data.examples import read_example
from .data.marks import Marks
from .modeling.inputs import Example
from .modeling.prototypes import Prototypes

Shot = tuple[VideoLike, Marks] | Example
Prompt = Shot | list[Shot]  # a list holds several examples of one motion


class DMAPredictor(Predictor):
    """Segments what moves like examples: `DMAPredictor(model)(video, [(clip, masks)])`."""

    architecture, prompt_kind = "DMA", "examples"
    add_config = staticmethod(add_dma_config)
    check_config = staticmethod(check_dma_config)

    def __init__(self, model: str | Path = DEFAULTS["DMA"], settings: Sequence[Any] = ()) -> None:
        super().__init__(model, settings)

    def __call__(
        self, video: VideoLike | KeptVideo, prompts: Sequence[Prompt], progress: bool = False
    ) -> list[Result]:
        """One result for each prompt. video: a path, or uint8 RGB [T, height, width, 3]."""
        ways = [self._shots(prompt) for prompt in prompts]
        with self._opened(video, progress) as kept:
            episode = {"frames": kept.frames, "ways": ways, "size": kept.size}
            return self.model([episode | {"cache": kept.cache, "key": "kept"}])[0] if ways else []

    def example(self, clip: VideoLike, marks: Marks) -> Example:
        """Stands for (clip, marks) in any number of calls, and is read and encoded only once."""
        length, device = self.cfg.EPISODES.SUPPORT_FRAMES, self.model.device
        return read_example(clip, marks, length, self.sides, device)

    @torch.no_grad()
    def describe(self, prompt: Prompt) -> Prototypes:
        shots = self._shots(prompt)
        with autocast(self.model.device, self.model.precision):
            return self.model.segmenter.describe([shots], self.model.cache)

    def _shots(self, prompt: Prompt) -> list[Example]:
        several = isinstance(prompt, list) and all(isinstance(s, tuple | Example) for s in prompt)
        shots: Any = prompt if several else [prompt]
        if not shots or not all(isinstance(s, Example) or _is_pair(s) for s in shots):
            raise UserError("Give a list of prompts, each (clip, masks) or a list of such pairs.")
        return [shot if isinstance(shot, Example) else self.example(*shot) for shot in shots]


def _is_pair(shot: object) -> bool:
    return isinstance(shot, tuple | list) and len(shot) == 2
