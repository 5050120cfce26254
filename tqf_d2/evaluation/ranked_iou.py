"""The scores of A2D-Sentences and JHMDB-Sentences, where a sentence has exactly one target."""

import io
from collections.abc import Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import Any

import numpy as np
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from vos_d2.data.masks import Rle, encode_mask

from ..data.records import referred_masks
from ..modeling.inference import RankedResult
from .referring import ReferringEvaluator

EPSILON = 1e-6  # the benchmark's, which makes the IoU of two empty masks 1


@dataclass(frozen=True)
class Sample:
    """One sentence on one frame."""

    truth: Rle
    masks: list[Rle]
    scores: list[float]


class RankedIoUEvaluator(ReferringEvaluator[Sample]):
    row_type = Sample
    protocol = (
        "At full size, on the benchmark's listed frames. oIoU, mIoU and P@K take each sample's "
        "top-scoring mask; mAP is COCO's 0.50:0.95 over every candidate's mask and score."
    )

    def score(self, clip: dict[str, Any], output: list[RankedResult]) -> Iterator[Sample]:
        record, empty = clip["record"], encode_mask(np.zeros(clip["size"], bool))
        truths = referred_masks(record, clip["size"])
        for expression, truth, result in zip(record["expressions"], truths, output, strict=True):
            for t in (t for t in record["ranked_frames"] if t not in expression.unscored_frames):
                masks, scores = zip(*result.proposals[t], strict=True)
                code = encode_mask(truth[t])
                yield Sample(code, [mask or empty for mask in masks], list(scores))

    def summarize(self, rows: list[Sample]) -> dict[str, float]:
        pairs = [[row.truth, row.masks[np.argmax(row.scores)]] for row in rows]
        shared, covered = (
            np.array([coco_mask.area(coco_mask.merge(pair, intersect)) for pair in pairs], float)
            for intersect in (True, False)
        )
        ious = (shared + EPSILON) / (covered + EPSILON)
        scores = {
            "mAP": _average_precision(rows),
            "oIoU": shared.sum() / max(covered.sum(), 1),
            "mIoU": ious.mean(),
            **{f"P@{k}": (ious > k).mean() for k in (0.5, 0.6, 0.7, 0.8, 0.9)},
        }
        return {name: 100 * float(value) for name, value in scores.items()}


def _average_precision(samples: list[Sample]) -> float:
    images, truths, detections = [], [], []
    for number, sample in enumerate(samples, 1):
        height, width = sample.truth["size"]
        images.append({"id": number, "height": height, "width": width})
        common = {"image_id": number, "category_id": 1, "iscrowd": 0}
        area = float(coco_mask.area(sample.truth))
        truths.append({**common, "id": number, "segmentation": sample.truth, "area": area})
        for mask, score in zip(sample.masks, sample.scores, strict=True):
            detections.append({**common, "segmentation": mask, "score": score})
    with redirect_stdout(io.StringIO()):
        coco = COCO()
        coco.dataset = {
            "info": {},
            "images": images,
            "annotations": truths,
            "categories": [{"id": 1}],
        }
        coco.createIndex()
        evaluation = COCOeval(coco, coco.loadRes(detections), "segm")
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    return evaluation.stats[0]
