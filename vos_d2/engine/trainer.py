"""What both models add to Detectron2's `DefaultTrainer`."""

import logging
import signal
import weakref
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from detectron2.config import CfgNode
from detectron2.engine import DefaultTrainer, TrainerBase, hooks
from detectron2.evaluation import inference_context
from detectron2.modeling import build_model
from detectron2.utils import comm
from torch import nn

from ..config import load_config
from ..errors import UserError
from .checkpoint import VideoCheckpointer, last_checkpoint, set_aside_earlier_run
from .loader import Clip, EvalLoader
from .loading import load_trained, start_from
from .optimizer import build_adamw
from .processes import ddp_for, on_sigterm
from .scoring import score_dataset
from .step import AccumulatingStep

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
        self._trainer = AccumulatingStep(self.model, self.data_loader, self.optimizer, self.cfg)
        self._saved_iteration = -1

    @classmethod
    def load_config(cls, path: str | Path, overrides: Sequence[str] = ()) -> CfgNode:
        return load_config(cls.add_config, cls.check_config, path, overrides)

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

    def build_hooks(self) -> list[hooks.HookBase]:
        # The base class builds its checkpointer just before it calls this.
        self.checkpointer = VideoCheckpointer(self.model, self.cfg, trainer=weakref.proxy(self))
        return [
            hooks.IterationTimer(),
            hooks.LRScheduler(),
            hooks.CallbackHook(after_step=type(self)._save_if_due),
            hooks.CallbackHook(after_step=type(self)._log_picture),
            hooks.EvalHook(self.cfg.TEST.EVAL_PERIOD, self._evaluate),
        ]

    def resume_or_load(self, resume: bool = True) -> None:
        last = last_checkpoint(self.cfg.OUTPUT_DIR) if resume else None
        if len(set(comm.all_gather(last and last.name))) > 1:
            raise UserError("The machines see different checkpoints. Share one OUTPUT_DIR.")
        if last:
            self.checkpointer.load(str(last))
            self.start_iter, self._saved_iteration = self.iter + 1, self.iter
        elif weights := self.cfg.MODEL.WEIGHTS or self.cfg.MODEL.START_FROM:
            start_from(self.checkpointer.model, self.cfg, weights)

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
            self.register_hooks([hooks.PeriodicWriter(self.build_writers())])
        try:
            with on_sigterm(lambda *_: setattr(self._trainer, "stop_requested", True)):
                return super().train()
        finally:
            self._trainer.batches.close()  # its workers ignore SIGTERM, so they must be asked

    def state_dict(self) -> dict[str, Any]:
        # Detectron2 0.6 leaves the optimizer out.
        return TrainerBase.state_dict(self) | {"_trainer": self._trainer.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        TrainerBase.load_state_dict(self, state)
        self._trainer.load_state_dict(state["_trainer"])

    def _save_if_due(self) -> None:
        solver, done, stopping = self.cfg.SOLVER, self.iter + 1, self._trainer.stopping
        periodic = any(
            p and done % p == 0 for p in (solver.CHECKPOINT_PERIOD, self.cfg.TEST.EVAL_PERIOD)
        )
        names = [f"model_{self.iter:07d}"] * (periodic or stopping)
        for name in names + ["model_final"] * (done == self.max_iter):
            self.checkpointer.save(name, iteration=self.iter)
        if names and solver.CHECKPOINTS_TO_KEEP and comm.is_main_process():
            saved = sorted(Path(self.cfg.OUTPUT_DIR).glob("model_" + "[0-9]" * 7 + ".pth"))
            for path in [p for p in saved if p.stem <= names[0]][: -solver.CHECKPOINTS_TO_KEEP]:
                path.unlink()
        if stopping:
            comm.synchronize()
            logger.info("Stopped by SIGTERM. Continue with --resume.")
            raise SystemExit(128 + signal.SIGTERM)
        if names or done == self.max_iter:
            self._saved_iteration = self.iter

    def _evaluate(self) -> dict[str, Any]:
        if self._saved_iteration < min(self.iter, self.max_iter - 1):  # its step was cut short
            return {}
        comm.synchronize()
        with on_sigterm(signal.SIG_DFL):  # all is saved, and an evaluation can be resumed
            if self._trainer.stop_requested:
                signal.raise_signal(signal.SIGTERM)
            self._last_eval_results = self.test(self.cfg, self.model)
        return self._last_eval_results

    def _log_picture(self) -> None:
        period = self.cfg.VIS_PERIOD
        due = period > 0 and ((self.iter + 1) % period == 0 or self.iter + 1 == self.max_iter)
        if due and comm.is_main_process() and not self._trainer.skipped_in_a_row:
            model = self.checkpointer.model  # not the DDP wrapper: other ranks do not join in
            clip = self.data_loader.sample(self._trainer.position - self.data_loader.batch_size)
            with inference_context(model), torch.no_grad():
                picture = self.draw(clip, model([clip])[0])
            self.storage.put_image("predictions", picture.transpose(2, 0, 1))

    @classmethod
    def evaluate_checkpoint(cls, cfg: CfgNode) -> dict[str, Any]:
        """`--eval-only`: score `MODEL.WEIGHTS`, or else the last checkpoint in `OUTPUT_DIR`."""
        weights = cfg.MODEL.WEIGHTS
        if not weights:
            weights = str(last_checkpoint(cfg.OUTPUT_DIR) or "")
            if not weights:
                raise UserError(
                    f"There is no checkpoint in {cfg.OUTPUT_DIR} to evaluate. "
                    "Train first, or set MODEL.WEIGHTS."
                )
            logger.info(f"MODEL.WEIGHTS is not set, so evaluating the last checkpoint: {weights}")
        return cls.test(cfg, cls.load_model(cfg, weights))

    @classmethod
    def load_model(cls, cfg: CfgNode, weights: str) -> nn.Module:
        """weights: a path, or a name in the model zoo."""
        return load_trained(cfg, weights)

    @classmethod
    def test(cls, cfg: CfgNode, model: nn.Module) -> dict[str, Any]:
        model = getattr(model, "module", model)  # ranks run different numbers of videos
        results = {}
        for name in cfg.DATASETS.TEST:
            loader = cls.build_test_loader(cfg, name)
            cls.check_test(model, loader)
            results[name] = score_dataset(cfg, name, model, loader, cls.build_evaluator(cfg, name))
        return next(iter(results.values())) if len(results) == 1 else results
