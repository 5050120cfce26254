import torch
from detectron2.config import CfgNode
from torch import nn


def build_adamw(cfg: CfgNode, model: nn.Module) -> torch.optim.AdamW:
    solver = cfg.SOLVER
    groups: dict[tuple[float, float], list[nn.Parameter]] = {}
    for name, parameter in model.named_parameters():
        if parameter.requires_grad:
            in_backbone = {"backbone", "bottom_up"} & set(name.split("."))  # the latter in an FPN
            factor = solver.BACKBONE_LR_FACTOR if in_backbone else 1.0
            decays = name.endswith("weight") and parameter.ndim > 1  # not norms or embeddings
            settings = solver.BASE_LR * factor, solver.WEIGHT_DECAY * decays
            groups.setdefault(settings, []).append(parameter)
    return torch.optim.AdamW(
        [{"params": p, "lr": lr, "weight_decay": decay} for (lr, decay), p in groups.items()],
        fused=True,
    )
