"""Which of the two models a config or a checkpoint is for."""

import pkgutil
from typing import Any

from vos_d2.config import read_config_file
from vos_d2.errors import UserError

TRAINERS = {"TQF": "tqf_d2.trainer:TQFTrainer", "DMA": "move_d2.trainer:DMATrainer"}


def find_trainer(config_file: str) -> Any:
    model = read_config_file(config_file).get("MODEL")
    architecture = model.get("META_ARCHITECTURE") if isinstance(model, dict) else None
    if str(architecture) not in TRAINERS:
        raise UserError(
            f"{config_file} must set MODEL.META_ARCHITECTURE to {' or '.join(TRAINERS)}. "
            "Start from a file in configs/."
        )
    return pkgutil.resolve_name(TRAINERS[str(architecture)])
