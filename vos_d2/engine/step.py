"""One training step: the same gradient on any number of devices, or none if it is not finite."""

import logging
import math
import time
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import torch
from detectron2.config import CfgNode
from detectron2.engine import SimpleTrainer
from detectron2.utils import comm
from detectron2.utils.events import get_event_storage
from torch import nn
from torch.utils.checkpoint import checkpoint

from ..errors import UserError
from ..modeling.precision import autocast, has_bfloat16
from .loader import Clip, TrainLoader

RECOMPUTED_LAYERS = {
    "BasicBlock",
    "BottleneckBlock",
    "SwinLayer",
    "SwinTransformerBlock",
    "DeformableLayer",
    "ResidualBlock",
}

logger = logging.getLogger(__name__)


@dataclass
class _Report:
    """What one rank tells the others."""

    data_time: float
    losses: dict[str, dict[str, float]] = field(default_factory=dict)  # by clip
    damaged: dict[str, str] = field(default_factory=dict)
    stop_requested: bool = False


class AccumulatingStep(SimpleTrainer):
    """Each clip has its own seed and its own backward pass, so memory is that of one clip."""

    def __init__(
        self, model: nn.Module, loader: TrainLoader, optimizer: torch.optim.Optimizer, cfg: CfgNode
    ) -> None:
        super().__init__(model, loader, optimizer)
        self.cfg, self.batches = cfg, loader.__iter__()
        self.device = torch.device(cfg.MODEL.DEVICE)
        self.precision = _training_precision(cfg, self.device)
        self.scaler = torch.GradScaler(self.device.type, enabled=self.precision == "float16")
        self.position = 0  # of the next sample
        self.skipped_in_a_row = 0
        self.damaged: set[str] = set()
        self.stop_requested = False  # on this rank
        self.stopping = False  # agreed by all
        for layer in model.modules() if cfg.SOLVER.CHECKPOINT_ACTIVATIONS else ():
            if type(layer).__name__ in RECOMPUTED_LAYERS:
                vars(layer)["forward"] = partial(checkpoint, layer.forward, use_reentrant=False)

    def run_step(self) -> None:
        start = time.perf_counter()
        batch = next(self.batches)
        own = _Report(time.perf_counter() - start)
        self.optimizer.zero_grad()
        for clip in batch:
            # DDP averages the gradients over the ranks during the last backward pass.
            waits = clip is not batch[-1] and comm.get_world_size() > 1
            with self.model.no_sync() if waits else nullcontext():
                self._backward(clip, own)
        own.stop_requested = self.stop_requested
        reports = comm.all_gather(own)
        self.position += self.data_loader.batch_size
        self.stopping = any(report.stop_requested for report in reports)
        self._note_damage({k: v for report in reports for k, v in report.damaged.items()})
        losses = {k: v for report in reports for k, v in report.losses.items()}
        if self._update(losses):
            _log(list(losses.values()), max(report.data_time for report in reports))

    def _backward(self, clip: Clip, report: _Report) -> None:
        torch.manual_seed(clip["seed"])
        with autocast(self.device, self.precision):
            losses = self.model([clip])
        counts = bool(self.data_loader.own_places)  # an idle rank only keeps DDP company
        share = counts * comm.get_world_size() / self.data_loader.batch_size
        self.scaler.scale(share * sum(losses.values())).backward()
        if counts:
            values = torch.stack([loss.detach().float() for loss in losses.values()]).tolist()
            name = f"sample {clip['index']} ({clip['name']})"
            report.losses[name] = dict(zip(losses, values, strict=True))
            report.damaged |= clip["damaged"]

    def _update(self, losses: dict[str, dict[str, float]]) -> bool:
        """All ranks hold the same losses and gradients here, so they decide alike."""
        solver, parameters = (
            self.cfg.SOLVER,
            [p for p in self.model.parameters() if p.grad is not None],
        )
        self.scaler.unscale_(self.optimizer)
        norm = nn.utils.clip_grad_norm_(
            parameters, solver.MAX_GRADIENT_NORM or math.inf, foreach=True
        )
        culprits = [name for name, each in losses.items() if not math.isfinite(sum(each.values()))]
        finite = not culprits and bool(norm.isfinite())
        if finite:
            self.scaler.step(self.optimizer)
        self.scaler.update()
        self.skipped_in_a_row = 0 if finite else self.skipped_in_a_row + 1
        if not finite:
            cause = "loss" if culprits else "gradient"
            logger.warning(
                f"Skipping a step: no finite {cause} for {'; '.join(culprits or losses)}"
            )
        if self.skipped_in_a_row > solver.MOST_SKIPPED_STEPS:
            raise UserError(
                f"{self.skipped_in_a_row} steps in a row were not finite, so training stops. Check "
                "the samples named in log.txt, or lower SOLVER.BASE_LR. Checkpoints are untouched."
            )
        return finite

    def _note_damage(self, damaged: dict[str, str]) -> None:
        for video in sorted(damaged.keys() - self.damaged):
            self.damaged.add(video)
            logger.warning(f"Skipping the video {video}: {damaged[video]}")
            if len(self.damaged) > self.cfg.DATALOADER.MOST_DAMAGED_VIDEOS:
                raise UserError(
                    f"{len(self.damaged)} training videos are damaged, which is more than "
                    f"DATALOADER.MOST_DAMAGED_VIDEOS. The last: {damaged[video]}"
                )

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {
            "grad_scaler": self.scaler.state_dict(),
            "seed": self.data_loader.seed,
            "position": self.position,
            "skipped_in_a_row": self.skipped_in_a_row,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """The defaults are for checkpoints that lack these entries."""
        super().load_state_dict(state)
        loader = self.data_loader
        if state.get("grad_scaler"):
            self.scaler.load_state_dict(state["grad_scaler"])
        loader.seed = state.get("seed", loader.seed)
        self.position = state.get("position", (state["iteration"] + 1) * loader.batch_size)
        loader.first_position = self.position
        self.skipped_in_a_row = state.get("skipped_in_a_row", 0)


def _training_precision(cfg: CfgNode, device: torch.device) -> str:
    amp = cfg.SOLVER.AMP
    if not amp.ENABLED or amp.PRECISION != "auto":
        return amp.PRECISION if amp.ENABLED else "float32"
    if has_bfloat16(device):
        return "bfloat16"
    return "float16" if device.type == "cuda" else "float32"


def _log(clips: list[dict[str, float]], data_time: float) -> None:
    means = {name: sum(clip[name] for clip in clips) / len(clips) for name in clips[0]}
    get_event_storage().put_scalars(total_loss=sum(means.values()), **means, data_time=data_time)
