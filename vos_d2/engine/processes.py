"""Running on several processes."""

import argparse
import os
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import timedelta
from functools import partial
from typing import Any
from unittest.mock import patch

import torch
from detectron2.engine import defaults
from detectron2.utils import comm
from torch import distributed, multiprocessing

from ..errors import UserError

Main = Callable[[argparse.Namespace], Any]


def start(main: Main, args: argparse.Namespace, device: str) -> None:
    """Run `main` on every rank: those that torchrun started, or those that `args` ask for.

    Detectron2's `launch` needs CUDA, and would make each of torchrun's processes a job of its own.
    """
    if distributed.is_torchelastic_launched():
        local = int(os.environ["LOCAL_RANK"]), int(os.environ["LOCAL_WORLD_SIZE"])
        _run_rank(main, args, device, *local)
    elif min(args.num_gpus, args.num_machines) < 1 or args.machine_rank not in range(
        args.num_machines
    ):
        raise UserError("--num-gpus and --num-machines count from 1, and --machine-rank from 0.")
    elif args.num_gpus * args.num_machines == 1:
        main(args)
    else:
        _spawn(main, args, device)


def _spawn(main: Main, args: argparse.Namespace, device: str) -> None:
    cores = os.cpu_count() or 1
    most, kind = (
        (max(2, cores), "cores") if device == "cpu" else (torch.cuda.device_count(), "GPUs")
    )
    if args.num_gpus > most:
        raise UserError(f"--num-gpus is {args.num_gpus}, but this machine has {most} {kind}.")
    if args.num_machines > 1 and args.dist_url == "auto":
        raise UserError("Several machines need --dist-url tcp://HOST:PORT of the first.")
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, cores // args.num_gpus)))
    with tempfile.TemporaryDirectory() as folder:
        url = f"file://{folder}/meeting" if args.dist_url == "auto" else args.dist_url
        ranks = multiprocessing.spawn(_spawned, (main, args, device, url), args.num_gpus, False)

        def pass_on(*_: object) -> None:
            for process in ranks.processes:
                process.terminate()

        try:
            with on_sigterm(pass_on):
                while not ranks.join():
                    pass
        except multiprocessing.ProcessExitedException as stopped:  # it has said why
            sys.exit(stopped.exit_code if stopped.exit_code > 0 else 128 - stopped.exit_code)


def _spawned(local_rank: int, main: Main, args: argparse.Namespace, device: str, url: str) -> None:
    rank, size = args.machine_rank * args.num_gpus + local_rank, args.num_gpus * args.num_machines
    group = {"init_method": url, "rank": rank, "world_size": size}
    _run_rank(main, args, device, local_rank, args.num_gpus, **group)


def _run_rank(
    main: Main,
    args: argparse.Namespace,
    device: str,
    local_rank: int,
    local_size: int,
    **group: Any,
) -> None:
    if device != "cpu":
        torch.cuda.set_device(local_rank)
    # One rank may wait for another through a whole evaluation.
    backend = "gloo" if device == "cpu" else "nccl"
    distributed.init_process_group(backend, timeout=timedelta(hours=6), **group)
    comm._LOCAL_PROCESS_GROUP, _ = distributed.new_subgroups(local_size)
    main(args)
    comm.synchronize()
    distributed.destroy_process_group()


@contextmanager
def on_sigterm(handler: Any) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():  # which alone gets signals
        yield
        return
    previous = signal.signal(signal.SIGTERM, handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


def ddp_for(device: str) -> AbstractContextManager[Any]:
    """`DefaultTrainer` always hands DDP a GPU's index, which DDP refuses for a model on the CPU."""
    if device != "cpu":
        return nullcontext()
    return patch.object(
        defaults, "create_ddp_model", partial(defaults.create_ddp_model, device_ids=None)
    )
