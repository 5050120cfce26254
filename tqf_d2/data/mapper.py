"""From a record to the model's input."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from detectron2.config import CfgNode

from vos_d2.data.augmentation import ClipAugmentation, fitted_size, resize, sample_frames

from ..language.mirror import mirror_expression
from ..language.tokenizer import ExpressionTokenizer
from .records import VideoRecord


@dataclass(frozen=True)
class ClipMapper:
    """Makes dictionaries of:

    frames: uint8 RGB [T, 3, height, width]
    times: [T], from 0 to 1
    sentences, tokens: S strings, and the same as `TokenizedExpression`
    size: the (height, width) at which to return masks
    ranked: the frames on which to return every candidate's mask
    masks, referred (training): bool [objects, T, height, width] and bool [S, objects]
    record (testing): for the evaluator
    """

    tokenizer: ExpressionTokenizer
    augmentation: ClipAugmentation
    flip: bool
    frames_per_clip: int
    sampling_window: int
    sentences_per_clip: int
    test_sides: tuple[int, int]  # the shorter side, and the most for the longer

    @classmethod
    def from_config(cls, cfg: CfgNode) -> "ClipMapper":
        options = cfg.INPUT
        return cls(
            tokenizer=ExpressionTokenizer(cfg.MODEL.TQF.TEXT_ENCODER),
            augmentation=ClipAugmentation.from_config(cfg),
            flip=options.RANDOM_FLIP == "horizontal",
            frames_per_clip=options.FRAMES_PER_CLIP,
            sampling_window=options.SAMPLING_WINDOW,
            sentences_per_clip=options.SENTENCES_PER_CLIP,
            test_sides=(options.MIN_SIZE_TEST, options.MAX_SIZE_TEST),
        )

    def for_training(self, record: VideoRecord, rng: np.random.Generator) -> dict[str, Any]:
        length = len(record["frames"])
        indices = sample_frames(length, self.frames_per_clip, self.sampling_window, rng)
        frames = np.stack(list(record["frames"].read(indices)))
        objects = record["annotation"].read(frames.shape[1:3])
        masks = np.array([[track[t] for t in indices] for track in objects], bool)
        masks = masks.reshape(len(objects), *frames.shape[:3])

        chosen = rng.permutation(len(record["expressions"]))[: self.sentences_per_clip]
        expressions = [record["expressions"][index] for index in chosen]
        referred = [[index in e.objects for index in range(len(objects))] for e in expressions]
        sentences, flip = [e.text for e in expressions], False
        if self.flip and rng.random() < 0.5:
            mirrored = [text for text in map(mirror_expression, sentences) if text is not None]
            if len(mirrored) == len(sentences):
                sentences, flip = mirrored, True

        frames, masks = self.augmentation(frames, masks, flip, rng)
        return self._clip(frames, indices, sentences, frames.shape[1:3]) | {
            "masks": torch.from_numpy(masks),
            "referred": torch.tensor(referred, dtype=torch.bool),
        }

    def for_testing(self, record: VideoRecord) -> dict[str, Any]:
        indices = range(len(record["frames"]))
        frames = []
        for frame in record["frames"].read(indices):
            size = frame.shape[:2]
            frames.append(resize(frame, fitted_size(size, *self.test_sides)))
        sentences = [expression.text for expression in record["expressions"]]
        clip = self._clip(np.stack(frames), indices, sentences, size)
        return clip | {"ranked": record["ranked_frames"], "record": record}

    def _clip(
        self,
        frames: np.ndarray,
        indices: Sequence[int],
        sentences: list[str],
        size: tuple[int, int],
    ) -> dict[str, Any]:
        return {
            "frames": torch.from_numpy(frames).permute(0, 3, 1, 2),
            "times": (torch.tensor(indices) - indices[0]) / max(1, indices[-1] - indices[0]),
            "sentences": sentences,
            "tokens": [self.tokenizer(sentence) for sentence in sentences],
            "size": size,
            "ranked": [],
        }
