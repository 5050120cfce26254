"""From a record to the model's input."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from detectron2.config import CfgNode

from vos_d2.data.augmentation import ClipAugmentation, pseudo_clip, sample_frames
from vos_d2.data.fitted import FittedFrames
from vos_d2.errors import reading

from ..language.mirror import mirror_expression
from ..language.tokenizer import ExpressionTokenizer
from .records import VideoRecord


@dataclass(frozen=True)
class ClipMapper:
    """Makes dictionaries of:

    frames: uint8 RGB [T, 3, height, width]; in testing, anything that yields such frames
    sentences, tokens: S strings, and the same as `TokenizedExpression`
    size: the (height, width) at which to return masks

    For training:
    times: [T], from 0 to 1
    labelled: [L], the frames that have labels
    masks, referred: bool [objects, L, height, width] and bool [S, objects]
    name: where the clip came from

    For testing:
    single, rivals, ranked: see `Request`
    record: for the evaluator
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
        with reading(record["video_id"]):
            frames, masks, indices, labelled = self._draw_clip(record, rng)
        chosen = rng.permutation(len(record["expressions"]))[: self.sentences_per_clip]
        expressions = [record["expressions"][index] for index in chosen]
        referred = [[index in e.objects for index in range(len(masks))] for e in expressions]
        sentences, flip = [e.text for e in expressions], False
        if self.flip and rng.random() < 0.5:
            mirrored = [text for text in map(mirror_expression, sentences) if text is not None]
            if len(mirrored) == len(sentences):
                sentences, flip = mirrored, True

        frames, masks = self.augmentation(frames, masks, flip, rng)
        clip = torch.from_numpy(frames).permute(0, 3, 1, 2)
        return self.prompt(clip, sentences, frames.shape[1:3]) | {
            "times": (torch.tensor(indices) - indices[0]) / max(1, indices[-1] - indices[0]),
            "masks": torch.from_numpy(masks[:, labelled]),
            "labelled": torch.tensor(labelled),
            "referred": torch.tensor(referred, dtype=torch.bool),
            "name": f"{record['video_id']}, frames {indices}",
        }

    def for_testing(self, record: VideoRecord) -> dict[str, Any]:
        video, expressions = (
            FittedFrames.of(record["frames"], self.test_sides),
            record["expressions"],
        )
        frames = video.preloaded(len(record["frames"]))
        clip = self.prompt(frames, [expression.text for expression in expressions], video.size)
        if record["answer"] == "exclusive":
            clip["rivals"] = [expression.kind for expression in expressions]
        single = record["answer"] != "all"
        return clip | {"single": single, "ranked": record["ranked_frames"], "record": record}

    def prompt(self, frames: Any, sentences: list[str], size: Sequence[int]) -> dict[str, Any]:
        tokens = [self.tokenizer(sentence) for sentence in sentences]
        return {"frames": frames, "sentences": sentences, "tokens": tokens, "size": tuple(size)}

    def _draw_clip(
        self, record: VideoRecord, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray, list[int], list[int]]:
        """Frames, masks, the frames' indices in the video, and which of them have labels."""
        length, known, count = (
            len(record["frames"]),
            record["labelled_frames"],
            self.frames_per_clip,
        )
        anchor = int(rng.choice(known)) if len(known) < length else None
        indices = sample_frames(length, count, self.sampling_window, rng, anchor)
        frames = np.stack(list(record["frames"].read(indices)))
        assert record["annotation"] is not None
        objects = record["annotation"].read(frames.shape[1:3], indices)
        masks = np.array([[track[t] for t in indices] for track in objects], bool)
        masks = masks.reshape(len(objects), *frames.shape[:3])
        if length == 1 and count > 1:
            return (
                *pseudo_clip(frames[0], masks[:, 0], count, rng),
                [*range(count)],
                [*range(count)],
            )
        return frames, masks, indices, [n for n, t in enumerate(indices) if t in known]
