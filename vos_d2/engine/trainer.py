"""What both models add to Detectron2's `DefaultTrainer`."""

import json
import logging
import re
import weakref
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import torch
from detectron2.config import CfgNode, get_cfg
from detectron2.engine import DefaultTrainer, hooks
from detectron2.evaluation import inference_context, inference_on_dataset
from detectron2.modeling import build_model
from detectron2.utils import comm
from detectron2.utils.events import EventWriter
from torch import nn

from ..config import merge_settings, read_config_file
from ..errors import UserError
from .checkpoint import VideoCheckpointer, find_weights, set_aside_earlier_run, weights_hash
from .loader import Clip, EvalLoader
from .optimizer import build_adamw
from .processes import ddp_for

logger = logging.getLogger(__name__)

# The loop logs the traceback of whatever stops it, and a user's mistake needs none.
logging.getLogger("detectron2.engine.train_loop").addFilter(
    lambda record: not (record.exc_info and isinstance(record.exc_info[1], UserError))
)


class VideoTrainer(DefaultTrainer):
    """A subclass gives its config functions, the two loaders, the evaluator and `draw`."""

    add_config: Callable[[CfgNode], None]
    check_config: Callable[[CfgNode], None]

    def __init__(self, cfg: CfgNode) -> None:
        with ddp_for(cfg.MODEL.DEVICE):
            super().__init__(cfg)

    @classmethod
    def load_config(cls, path: str | Path, overrides: Sequence[str] = ()) -> CfgNode:
        cfg = get_cfg()
        cls.add_config(cfg)
        merge_settings(cfg, read_config_file(path), overrides)
        cls.check_config(cfg)
        cfg.freeze()
        return cfg

    def draw(self, clip: Clip, output: Any) -> np.ndarray:
        """An RGB picture of the model's output on a training clip, for TensorBoard."""
        raise NotImplementedError

    @classmethod
    def check_test(cls, model: Any, loader: EvalLoader) -> None:
        """Raise a `UserError` if a score of this model on this data would mislead."""

    @classmethod
    def build_model(cls, cfg: CfgNode) -> nn.Module:
        return build_model(cfg)  # without logging its thousand lines

    @classmethod
    def build_optimizer(cls, cfg: CfgNode, model: nn.Module) -> torch.optim.Optimizer:
        return build_adamw(cfg, model)

    def build_hooks(self) -> list[hooks.HookBase | None]:
        # The base class builds its checkpointer just before it calls this.
        self.checkpointer = VideoCheckpointer(self.model, self.cfg, trainer=weakref.proxy(self))
        built = super().build_hooks()
        for hook in built:
            if isinstance(hook, hooks.PeriodicCheckpointer):
                hook.max_to_keep = self.cfg.SOLVER.CHECKPOINTS_TO_KEEP or None
        return [hooks.CallbackHook(after_step=type(self)._log_picture), *built]

    def resume_or_load(self, resume: bool = True) -> None:
        if resume and self.checkpointer.has_checkpoint():
            super().resume_or_load(resume=True)
            self.data_loader.first_iteration = self.start_iter
        elif self.cfg.MODEL.WEIGHTS:
            self.checkpointer.load(find_weights(self.cfg.MODEL.WEIGHTS), checkpointables=[])

    def build_writers(self) -> list[EventWriter]:
        return []  # they open their files at once, so wait for `train`

    def train(self) -> Any:
        """Nothing in OUTPUT_DIR changes before this, so a mistyped command disturbs no run."""
        for name in self.cfg.DATASETS.TEST:  # a mistake should not surface after the last step
            self.check_test(self.checkpointer.model, self.build_test_loader(self.cfg, name))
        comm.synchronize()
        if comm.is_main_process():
            output = Path(self.cfg.OUTPUT_DIR)
            if self.start_iter == 0:
                set_aside_earlier_run(output)
            (output / "config.yaml").write_text(self.cfg.dump())
            self.register_hooks([hooks.PeriodicWriter(super().build_writers())])
        return super().train()

    def state_dict(self) -> dict[str, Any]:
        # Detectron2 0.6 leaves the optimizer out.
        return super().state_dict() | {"_trainer": self._trainer.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        self._trainer.load_state_dict(state["_trainer"])

    def _log_picture(self) -> None:
        period = self.cfg.VIS_PERIOD
        due = period > 0 and ((self.iter + 1) % period == 0 or self.iter + 1 == self.max_iter)
        if due and comm.is_main_process():
            model = self.checkpointer.model  # not the DDP wrapper: other ranks do not join in
            clip = self.data_loader.sample(self.iter * self.data_loader.batch_size)
            with inference_context(model), torch.no_grad():
                picture = self.draw(clip, model([clip])[0])
            self.storage.put_image("predictions", picture.transpose(2, 0, 1))

    @classmethod
    def evaluate_checkpoint(cls, cfg: CfgNode) -> dict[str, Any]:
        """`--eval-only`: score `MODEL.WEIGHTS`, or else the last checkpoint in `OUTPUT_DIR`."""
        weights, pointer = cfg.MODEL.WEIGHTS, Path(cfg.OUTPUT_DIR, "last_checkpoint")
        if not weights:
            if not pointer.exists():
                raise UserError(
                    f"There is no checkpoint in {cfg.OUTPUT_DIR} to evaluate. "
                    "Train first, or set MODEL.WEIGHTS."
                )
            weights = str(pointer.with_name(pointer.read_text().strip()))
            logger.info(f"MODEL.WEIGHTS is not set, so evaluating the last checkpoint: {weights}")
        return cls.test(cfg, cls.load_model(cfg, weights))

    @classmethod
    def load_model(cls, cfg: CfgNode, weights: str) -> nn.Module:
        """weights: a path, or a name in the model zoo."""
        path = find_weights(weights)
        model = cls.build_model(cfg)
        VideoCheckpointer(model, cfg).load(path)
        return model

    @classmethod
    def test(cls, cfg: CfgNode, model: nn.Module) -> dict[str, Any]:
        model = getattr(model, "module", model)  # ranks run different numbers of videos
        results = {}
        for name in cfg.DATASETS.TEST:
            loader, evaluator = cls.build_test_loader(cfg, name), cls.build_evaluator(cfg, name)
            cls.check_test(model, loader)
            results[name] = inference_on_dataset(model, loader, evaluator)
            if comm.is_main_process():
                scores = results[name][evaluator.task]
                # Detectron2's own table drops names that hold a hyphen, such as N-Acc.
                logger.info(f"{name}: {_headline(scores)}")
                report = {"protocol": evaluator.protocol, "weights_sha256": weights_hash(model)}
                path = metrics_file(cfg.OUTPUT_DIR, name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(json.dumps(scores | {"dataset": name} | report, indent=2) + "\n")
        return next(iter(results.values())) if len(results) == 1 else results


def _headline(scores: dict[str, float]) -> str:
    """Each score with its interval, if it has one. Those of single folds are left to the file."""
    return ", ".join(
        f"{name} {value:.1f}" + (f" ± {scores[ci]:.1f}" if (ci := f"{name} ci95") in scores else "")
        for name, value in scores.items()
        if not re.search(r" (ci95|fold \d+)$", name)
    )


def metrics_file(output_dir: str | Path, dataset: str) -> Path:
    """A dataset given by its path is escaped into a single folder name."""
    name = quote(dataset if dataset.strip(".") else f"{dataset}/", safe="")
    return Path(output_dir, "inference", name[-255:], "metrics.json")
