"""Running on several processes."""

import argparse
import os
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any
from unittest.mock import patch

import torch
from detectron2.engine import defaults, launch
from detectron2.utils import comm
from torch import distributed

from ..errors import UserError


def start(main: Callable[[argparse.Namespace], Any], args: argparse.Namespace) -> None:
    """Run `main` on every rank: those that torchrun started, or those that `args` ask for."""
    if distributed.is_torchelastic_launched():
        # Detectron2's `launch` would make each of them a separate job, all writing to one folder.
        if torch.cuda.is_available():
            torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
        distributed.init_process_group("nccl" if torch.cuda.is_available() else "gloo")
        comm._LOCAL_PROCESS_GROUP, _ = distributed.new_subgroups(
            int(os.environ["LOCAL_WORLD_SIZE"])
        )
        main(args)
        distributed.destroy_process_group()
    elif args.num_gpus * args.num_machines > 1 and args.num_gpus > torch.cuda.device_count():
        raise UserError(
            f"--num-gpus is {args.num_gpus}, but PyTorch sees {torch.cuda.device_count()}. "
            "For several processes on the CPU, start this command with torchrun."
        )
    else:
        launch(main, args.num_gpus, args.num_machines, args.machine_rank, args.dist_url, (args,))


def ddp_for(device: str) -> AbstractContextManager[Any]:
    """`DefaultTrainer` always hands DDP a GPU's index, which DDP refuses for a model on the CPU."""
    if device != "cpu":
        return nullcontext()
    return patch.object(
        defaults, "create_ddp_model", partial(defaults.create_ddp_model, device_ids=None)
    )
