from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from detectron2.config import CfgNode
from torch import nn

from vos_d2.data.augmentation import ClipAugmentation
from vos_d2.data.overlay import draw_overlay_rows
from vos_d2.engine.loader import Clip, EvalLoader, TrainLoader
from vos_d2.engine.trainer import VideoTrainer
from vos_d2.errors import UserError
from vos_d2.modeling.result import Result

from .config import add_dma_config, check_dma_config
from .data.catalog import load_dataset
from .data.episodes import EpisodeSampler
from .data.training_mapper import TrainingMapper
from .data.trial_mapper import TrialMapper
from .data.trials import list_trials
from .evaluation import EpisodeEvaluator

FOLD_FIELD = "{fold}"


class DMATrainer(VideoTrainer):
    add_config = staticmethod(add_dma_config)
    check_config = staticmethod(check_dma_config)

    @classmethod
    def load_config(cls, path: str | Path, overrides: Sequence[str] = ()) -> CfgNode:
        """Each choice of folds can have a folder of its own."""
        cfg = super().load_config(path, overrides)
        cfg.defrost()
        cfg.OUTPUT_DIR = cfg.OUTPUT_DIR.replace(
            FOLD_FIELD, "_".join(map(str, cfg.EPISODES.TEST_FOLDS))
        )
        cfg.freeze()
        return cfg

    def train(self) -> Any:
        self.checkpointer.model.seen_classes |= self.data_loader.mapper.actions.keys()
        return super().train()

    @classmethod
    def build_train_loader(cls, cfg: CfgNode) -> TrainLoader:
        if not cfg.DATASETS.TRAIN:
            raise UserError("DATASETS.TRAIN is empty. Name a dataset, such as motions_train.")
        options, model = cfg.EPISODES, cfg.MODEL.DMA
        samplers, actions, categories = [], set(), set()
        for name in cfg.DATASETS.TRAIN:
            videos, classes = load_dataset(name).for_training(options.TEST_FOLDS)
            train = options.TRAIN
            sampler = EpisodeSampler(videos, classes, train.WAYS, train.SHOTS, train.RELATIVES)
            samplers += [sampler] * len(videos)  # datasets come up in proportion to their size
            actions |= set(classes)
            categories |= {p.category for v in videos for each in v.actions.values() for p in each}
        mapper = TrainingMapper(
            actions=_numbered(actions, model, "MOTION_CLASSES"),
            categories=_numbered(categories, model, "OBJECT_CLASSES"),
            augmentation=ClipAugmentation.from_config(cfg),
            flip=cfg.INPUT.RANDOM_FLIP == "horizontal",
            clip_length=cfg.INPUT.FRAMES_PER_CLIP,
            support_length=options.SUPPORT_FRAMES,
            frame_sampling=options.FRAME_SAMPLING,
            pasting=options.TRAIN.PASTING,
            shared_clips=model.DEPARTURES.SHARED_CLIPS,
        )
        return TrainLoader.from_config(cfg, samplers, mapper)

    @classmethod
    def build_test_loader(cls, cfg: CfgNode, dataset_name: str) -> EvalLoader:
        options = cfg.EPISODES
        mapper = TrialMapper(
            sides=(cfg.INPUT.MIN_SIZE_TEST, cfg.INPUT.MAX_SIZE_TEST),
            support_length=options.SUPPORT_FRAMES,
            frame_sampling=options.FRAME_SAMPLING,
            still=options.TEST.CONTROL == "still",
        )
        trials = list_trials(load_dataset(dataset_name), options)
        trials.sort(key=lambda trial: (trial.fold, trial.episode.query.name))  # encode each once
        return EvalLoader(trials, mapper, cfg.DATALOADER.NUM_WORKERS)

    @classmethod
    def build_evaluator(cls, cfg: CfgNode, dataset_name: str) -> EpisodeEvaluator:
        return EpisodeEvaluator(_setting(cfg))

    @classmethod
    def load_model(cls, cfg: CfgNode, weights: str) -> nn.Module:
        if FOLD_FIELD not in weights or not cfg.EPISODES.TEST_FOLDS:
            return super().load_model(cfg, weights)
        load = super().load_model
        folds = map(str, cfg.EPISODES.TEST_FOLDS)
        return ModelPerFold({fold: load(cfg, weights.replace(FOLD_FIELD, fold)) for fold in folds})

    @classmethod
    def check_test(cls, model: Any, loader: EvalLoader) -> None:
        for trial in (trial for trial in loader.records if trial.fold is not None):
            scored: Any = model[str(trial.fold)] if isinstance(model, ModelPerFold) else model
            if seen := scored.seen_classes & {way.action for way in trial.episode.ways}:
                raise UserError(
                    f"The model's training includes {min(seen)}, a class of fold {trial.fold}, so "
                    "its score there would not be few-shot. Set EPISODES.TEST_FOLDS to the folds "
                    "that were held out, or to [] to score all classes, seen or not."
                )

    def draw(self, clip: Clip, output: list[Result]) -> np.ndarray:
        """Each way's first example, above what was found for it."""
        rows = []
        for way, (examples, result) in enumerate(zip(clip["ways"], output, strict=True)):
            rows.append((examples[0].frames, examples[0].masks.numpy(), f"example of way {way}"))
            rows.append((clip["frames"], result.masks, f"query: score {result.score:.2f}"))
        return draw_overlay_rows(rows)


class ModelPerFold(nn.ModuleDict):
    """Hands each episode to the model that its fold was held out from."""

    def forward(self, episodes: list[Clip]) -> list[list[Result]]:
        return [self[str(episode["trial"].fold)]([episode])[0] for episode in episodes]


def _numbered(names: Iterable[str], model: CfgNode, key: str) -> dict[str, int]:
    numbers = {name: number for number, name in enumerate(sorted(names))}
    if len(numbers) > model[key]:
        raise UserError(
            f"MODEL.DMA.{key} is {model[key]}, but the data has {len(numbers)}. Raise it."
        )
    return numbers


def _setting(cfg: CfgNode) -> str:
    options, test = cfg.EPISODES, cfg.EPISODES.TEST
    classes = "all classes, so NOT few-shot"
    if options.TEST_FOLDS:
        classes = f"the unseen classes of folds {sorted(set(options.TEST_FOLDS))}"
    if test.CLASSES:
        classes += f" (only {', '.join(test.CLASSES)})"
    return (
        f"{test.WAYS}-way {test.SHOTS}-shot on {classes}; seed {test.SEED}; {test.RELATIVES:.0%} "
        f"of the episodes among relatives; {options.SUPPORT_FRAMES} support frames, sampled "
        f"'{options.FRAME_SAMPLING}'; control: {test.CONTROL}; oracle: {cfg.MODEL.DMA.TEST.ORACLE}."
    )
