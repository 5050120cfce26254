"""The start of a run: device, output folder, logging and seed."""

import argparse
from pathlib import Path

import torch
from detectron2.config import CfgNode
from detectron2.utils import comm
from detectron2.utils.env import seed_all_rng
from detectron2.utils.logger import setup_logger

from ..errors import UserError
from .device import check_device, keep_freed_memory


def set_up_run(cfg: CfgNode, args: argparse.Namespace) -> None:
    """Like `default_setup`, without its pages of output."""
    check_device(cfg.MODEL.DEVICE)
    keep_freed_memory(all_of_it=not args.eval_only)  # every training step needs it again
    output = Path(cfg.OUTPUT_DIR)
    try:
        output.mkdir(parents=True, exist_ok=True)
        (output / "log.txt").touch()
    except OSError as error:
        raise UserError(f"Cannot write to {output}: {error.strerror}. Set OUTPUT_DIR.") from error

    rank = comm.get_rank()
    setup_logger(str(output / "log.txt"), rank)
    logger = setup_logger(str(output / "log.txt"), rank, name="vos_d2", abbrev_name="vos_d2")
    logger.info(f"Running on {cfg.MODEL.DEVICE} with PyTorch {torch.__version__}: {vars(args)}")
    seed_all_rng(None if cfg.SEED < 0 else cfg.SEED)
    if cfg.MODEL.DEVICE == "cpu":  # or threads add up the gradients of indexing in any order
        torch.use_deterministic_algorithms(True)
        torch._C._set_deterministic_fill_uninitialized_memory(False)
    torch.backends.cudnn.benchmark = cfg.CUDNN_BENCHMARK
