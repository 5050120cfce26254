"""A trainer whose runs share a first stage, and compute its outputs and their samples once."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from detectron2.config import CfgNode
from torch import nn

from vos_d2.engine.checkpoint import read_checkpoint
from vos_d2.engine.loader import EvalLoader, TrainLoader
from vos_d2.engine.loading import find_weights
from vos_d2.engine.stored_config import flatten
from vos_d2.modeling.cache import FeatureCache

from .studies import Study

SAMPLE_SETTINGS = ("SEED", "INPUT.", "EPISODES.", "MODEL.DMA.DEPARTURES.SHARED_CLIPS")


def sharing_trainer(base: Any, study: Study, cache: FeatureCache) -> Any:
    loaders: dict[tuple[str, str], Any] = {}

    class SharingTrainer(base):
        @classmethod
        def build_model(cls, cfg: CfgNode) -> nn.Module:
            model = super().build_model(cfg)
            _load_first_stage(model, study)
            _share_outputs(model.network, study, cache)
            return model

        @classmethod
        def build_train_loader(cls, cfg: CfgNode) -> TrainLoader:
            if (key := ("", _sample_settings(cfg))) not in loaders:
                loader = loaders[key] = super().build_train_loader(cfg)
                vars(loader)["sample"] = _remembered(loader.sample, key, cache)
            return loaders[key]

        @classmethod
        def build_test_loader(cls, cfg: CfgNode, dataset_name: str) -> EvalLoader:
            if (key := (dataset_name, _sample_settings(cfg))) not in loaders:
                loader = super().build_test_loader(cfg, dataset_name)
                sample = _remembered(loader.sample, key, cache)
                places = {id(record): place for place, record in enumerate(loader.records)}
                loaders[key] = replace(loader, mapper=lambda record: sample(places[id(record)]))
            return loaders[key]

    return SharingTrainer


def _sample_settings(cfg: CfgNode) -> str:
    return str([item for item in flatten(cfg).items() if item[0].startswith(SAMPLE_SETTINGS)])


def _load_first_stage(model: Any, study: Study) -> None:
    prefixes = tuple(f"network.{name}" for name in study.frozen + study.trained)
    weights = read_checkpoint(find_weights(study.first_stage))["model"]
    model.load_state_dict(
        {k: weights[k] if k.startswith(prefixes) else v for k, v in model.state_dict().items()}
    )


def _share_outputs(network: Any, study: Study, cache: FeatureCache) -> None:
    parts = {name: network.get_submodule(name) for name in study.frozen}
    if hasattr(network, "text_encoder"):
        parts["language"] = network.text_encoder.language_model
    for name, part in parts.items():
        vars(part.requires_grad_(False))["forward"] = _remembered(part.forward, name, cache)
    if tracker := getattr(network, "tracker", None):
        network.tracker = replace(tracker, follow=_remembered(tracker.follow, "tracks", cache))


def _remembered(
    function: Callable[..., Any], name: Hashable, cache: FeatureCache
) -> Callable[..., Any]:
    def call(*arguments: Any, **options: Any) -> Any:
        key = name, _content([*arguments, *options.values()])
        return cache.get(key, partial(function, *arguments, **options))

    return call


def _content(value: Any) -> Hashable:
    if isinstance(value, list):
        return tuple(map(_content, value))
    if isinstance(value, torch.Tensor):
        value = (value.float() if value.dtype == torch.bfloat16 else value).cpu().numpy()
    if isinstance(value, np.ndarray):
        return value.shape, hash(value.ravel("K").tobytes())
    return value
