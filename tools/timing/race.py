"""Each side runs in a process of its own, so that its memory and its allocator are its own."""

import multiprocessing
import platform
import re
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import torch

from vos_d2.modeling.precision import has_bfloat16

Work = Callable[[], object]
LEAST_SECONDS = 0.5  # quicker work is repeated to fill this


class Unavailable(Exception):
    """Says why a side cannot run here."""


@dataclass(frozen=True)
class Side:
    prepare: Callable[[], Work]  # builds the work, and does whatever happens only once
    scale: float = 1  # the work is done this many times over
    against: str = ""  # the side that it is compared with
    prompts: int = 1  # that side does its work once for each


@dataclass(frozen=True)
class Contest:
    title: str
    sides: dict[str, Side]


def run(contest: Contest, repeats: int, threads: int) -> list[dict[str, Any]]:
    rows: dict[str, dict[str, Any]] = {
        name: {"work": contest.title, "side": name} for name in contest.sides
    }
    with ExitStack() as stack:
        workers = {}
        for name, side in contest.sides.items():
            worker = stack.enter_context(
                ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
            )
            try:
                worker.submit(_prepare, side.prepare, threads).result()
                workers[name] = worker
            except Unavailable as cause:
                rows[name]["not_measured"] = str(cause)
                worker.shutdown()
        rounds = [[w.submit(_time).result() for w in workers.values()] for _ in range(repeats)]
    for name, results in zip(workers, zip(*rounds, strict=True), strict=True):
        seconds = [contest.sides[name].scale * result[0] for result in results]
        rows[name] |= {
            "seconds": median(seconds),
            "all_seconds": seconds,
            "peak_mb": results[-1][1],
        }
    for name, side in contest.sides.items():
        if name in workers and side.against in workers:
            ratio = side.prompts * rows[side.against]["seconds"] / rows[name]["seconds"]
            rows[name] |= {
                "ratio": ratio,
                "against": side.against + f", {side.prompts} times" * (side.prompts > 1),
            }
    return list(rows.values())


def format_row(row: dict[str, Any]) -> str:
    if "not_measured" in row:
        return f"{row['side']:34} not measured: {row['not_measured']}"
    ratio = f"{row['ratio']:8.1f}x {row['against']}" if "ratio" in row else ""
    return f"{row['side']:34}{row['seconds']:10.4g} s{row['peak_mb']:8.0f} MB{ratio}"


def describe_machine(threads: int | None) -> dict[str, Any]:
    """With its ceiling: the best rate of a wide convolution."""
    torch.set_num_threads(threads := threads or torch.get_num_threads())
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text() if info.exists() else "")
    machine = {"processor": name[1] if name else platform.processor(), "threads": threads}
    machine["torch"] = torch.__version__
    machine["gpu"] = torch.cuda.get_device_name() if torch.cuda.is_available() else None
    for kind in [torch.float32] + [torch.bfloat16] * has_bfloat16(torch.device("cpu")):
        layer = torch.nn.Conv2d(256, 256, 3, padding=1, dtype=kind).requires_grad_(False)
        maps = torch.randn(2, 48, 80, 256, dtype=kind).permute(0, 3, 1, 2)
        best = min(_seconds(partial(layer, maps)) for _ in range(4))
        machine[f"GFLOP/s in {str(kind)[6:]}"] = round(2 * 9 * 256 * maps.numel() / best / 1e9)
    return machine


_work: list[Work] = []  # of this process


def _prepare(prepare: Callable[[], Work], threads: int) -> None:
    torch.set_num_threads(threads)
    torch.manual_seed(0)
    _work.append(prepare())


def _time() -> tuple[float, float]:
    """Seconds, and peak megabytes: the GPU's if it is in use."""
    seconds = _seconds(_work[0])
    if torch.cuda.is_initialized():
        return seconds, torch.cuda.max_memory_allocated() / 2**20
    status = Path("/proc/self/status").read_text()  # getrusage would count the parent's peak too
    return seconds, int(status.partition("VmHWM:")[2].split()[0]) / 1024


def _seconds(work: Work) -> float:
    calls, start = 0, time.perf_counter()
    while not calls or time.perf_counter() - start < LEAST_SECONDS:
        work()
        calls += 1
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return (time.perf_counter() - start) / calls
