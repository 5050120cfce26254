import math
from typing import Any

import numpy as np
from detectron2.config import CfgNode
from detectron2.data import MetadataCatalog

from vos_d2.data.overlay import draw_overlay_rows
from vos_d2.engine.loader import Clip, EvalLoader, TrainLoader
from vos_d2.engine.trainer import VideoTrainer
from vos_d2.errors import UserError
from vos_d2.evaluation.evaluator import RowEvaluator
from vos_d2.modeling.result import Result

from .config import add_tqf_config, check_tqf_config
from .data.catalog import load_records
from .data.mapper import ClipMapper
from .evaluation import EVALUATORS

PICTURED_SENTENCES = 4


class TQFTrainer(VideoTrainer):
    add_config = staticmethod(add_tqf_config)
    check_config = staticmethod(check_tqf_config)

    @classmethod
    def build_train_loader(cls, cfg: CfgNode) -> TrainLoader:
        if not cfg.DATASETS.TRAIN:
            raise UserError("DATASETS.TRAIN is empty. Name a dataset, such as shapes_train.")
        records = [record for name in cfg.DATASETS.TRAIN for record in load_records(name)]
        if any(record["annotation"] is None for record in records):
            raise UserError("DATASETS.TRAIN names a split whose masks are withheld.")
        # A video comes up in proportion to its sentences, so that all are seen equally often.
        per_clip = cfg.INPUT.SENTENCES_PER_CLIP
        visits = [r for r in records for _ in range(math.ceil(len(r["expressions"]) / per_clip))]
        return TrainLoader.from_config(cfg, visits, ClipMapper.from_config(cfg).for_training)

    @classmethod
    def build_test_loader(cls, cfg: CfgNode, dataset_name: str) -> EvalLoader:
        mapper = ClipMapper.from_config(cfg).for_testing
        return EvalLoader(load_records(dataset_name), mapper, cfg.DATALOADER.NUM_WORKERS)

    @classmethod
    def build_evaluator(cls, cfg: CfgNode, dataset_name: str) -> RowEvaluator[Any]:
        return EVALUATORS[MetadataCatalog.get(dataset_name).evaluator_type](cfg.TEST.SAVE_MASKS)

    def draw(self, clip: Clip, output: list[Result]) -> np.ndarray:
        """A row per sentence."""
        shown = zip(clip["sentences"][:PICTURED_SENTENCES], output, strict=False)
        return draw_overlay_rows((clip["frames"], result.masks, text) for text, result in shown)
