import math

import numpy as np
from detectron2.config import CfgNode
from detectron2.data import MetadataCatalog
from detectron2.evaluation import DatasetEvaluator
from detectron2.utils import comm

from vos_d2.data.overlay import draw_overlay
from vos_d2.engine.loader import Clip, EvalLoader, TrainLoader
from vos_d2.engine.trainer import VideoTrainer
from vos_d2.errors import UserError

from .config import add_tqf_config, check_tqf_config
from .data.catalog import load_records
from .data.mapper import ClipMapper
from .evaluation import EVALUATORS
from .modeling.results import Result

PICTURED_SENTENCES = 4
PICTURED_FRAMES = 4


class TQFTrainer(VideoTrainer):
    add_config = staticmethod(add_tqf_config)
    check_config = staticmethod(check_tqf_config)

    @classmethod
    def build_train_loader(cls, cfg: CfgNode) -> TrainLoader:
        if not cfg.DATASETS.TRAIN:
            raise UserError("DATASETS.TRAIN is empty. Name a dataset, such as shapes_train.")
        for name in cfg.DATASETS.TEST:  # a missing one should not surface after the last step
            load_records(name)
        records = [record for name in cfg.DATASETS.TRAIN for record in load_records(name)]
        # A video comes up in proportion to its sentences, so that all are seen equally often.
        per_clip = cfg.INPUT.SENTENCES_PER_CLIP
        visits = [r for r in records for _ in range(math.ceil(len(r["expressions"]) / per_clip))]
        return TrainLoader(
            records=visits,
            mapper=ClipMapper.from_config(cfg).for_training,
            batch_size=cfg.SOLVER.IMS_PER_BATCH,
            workers=cfg.DATALOADER.NUM_WORKERS,
            seed=cfg.SEED if cfg.SEED >= 0 else int(comm.shared_random_seed()),
        )

    @classmethod
    def build_test_loader(cls, cfg: CfgNode, dataset_name: str) -> EvalLoader:
        mapper = ClipMapper.from_config(cfg).for_testing
        return EvalLoader(load_records(dataset_name), mapper, cfg.DATALOADER.NUM_WORKERS)

    @classmethod
    def build_evaluator(cls, cfg: CfgNode, dataset_name: str) -> DatasetEvaluator:
        return EVALUATORS[MetadataCatalog.get(dataset_name).evaluator_type]()

    def draw(self, clip: Clip, output: list[Result]) -> np.ndarray:
        """A row per sentence, with time running to the right."""
        frames = clip["frames"].permute(0, 2, 3, 1).numpy()
        shown = np.unique(np.linspace(0, len(frames) - 1, PICTURED_FRAMES, dtype=int))
        rows = [
            np.hstack([draw_overlay(frames[t], result.masks[t], sentence) for t in shown])
            for sentence, result in zip(
                clip["sentences"][:PICTURED_SENTENCES], output, strict=False
            )
        ]
        return np.vstack(rows)
