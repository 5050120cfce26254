import torch
from detectron2.config import CfgNode
from torch import nn


def build_adamw(cfg: CfgNode, model: nn.Module) -> torch.optim.AdamW:
    """AdamW with the whole gradient clipped at once, which Detectron2's clipping cannot do."""
    solver = cfg.SOLVER
    groups: dict[tuple[float, float], list[nn.Parameter]] = {}
    for name, parameter in model.named_parameters():
        if parameter.requires_grad:
            in_backbone = {"backbone", "bottom_up"} & set(name.split("."))  # the latter in an FPN
            factor = solver.BACKBONE_LR_FACTOR if in_backbone else 1.0
            decays = name.endswith("weight") and parameter.ndim > 1  # not norms or embeddings
            settings = solver.BASE_LR * factor, solver.WEIGHT_DECAY * decays
            groups.setdefault(settings, []).append(parameter)
    return _ClippedAdamW(
        [{"params": p, "lr": lr, "weight_decay": decay} for (lr, decay), p in groups.items()],
        solver.MAX_GRADIENT_NORM,
    )


class _ClippedAdamW(torch.optim.AdamW):
    def __init__(self, groups: list[dict[str, object]], max_norm: float) -> None:
        super().__init__(groups, fused=True)
        # Otherwise a gradient scaler leaves unscaling to the fused step, after the clipping.
        self._step_supports_amp_scaling = False

        def clip(*_: object) -> None:
            parameters = [p for group in self.param_groups for p in group["params"]]
            nn.utils.clip_grad_norm_(parameters, max_norm, foreach=True)

        if max_norm:
            self.register_step_pre_hook(clip)
