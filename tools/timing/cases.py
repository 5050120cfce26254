"""What is raced against what. docs/benchmarks.md explains each."""

from collections.abc import Iterator
from functools import partial

from . import attention as op
from . import dma
from . import scoring as scores
from . import tqf as networks
from .race import Contest, Side

PRECISIONS = ("float32", "bfloat16")


def tqf(small: bool) -> Iterator[Contest]:
    shape = (2, 64, 96) if small else (32, 360, 640)
    # The baseline treats each frame alone, so a few of them give its time for all.
    part = (min(4, shape[0]), *shape[1:])
    for precision in PRECISIONS:
        baseline = partial(networks.mask2former, part, "cpu", precision)
        sides = {"Mask2Former": Side(baseline, shape[0] / part[0])}
        for count in (1, 16):
            ours = partial(networks.segmenting, shape, precision, count)
            sides[f"ours, sentences: {count}"] = Side(ours, 1, "Mask2Former", count)
        yield Contest(f"tqf_R50 from frames {shape} to masks, {precision}", sides)


def training(small: bool) -> Iterator[Contest]:
    shape, name = (2, 64, 96) if small else (8, 360, 640), "Mask2Former, 4 times"
    for precision in PRECISIONS:
        baseline = partial(networks.mask2former_step, (1, *shape[1:]), precision)
        ours = partial(networks.training_step, shape, precision)
        sides = {name: Side(baseline, 4 * shape[0]), "ours": Side(ours, against=name)}
        yield Contest(f"A step of tqf_R50 on frames {shape} and 4 sentences, {precision}", sides)


def attention(small: bool) -> Iterator[Contest]:
    for backward in (False, True):
        yield _attention(["grid_sample"], small, 1, "cpu", "float32", backward)


def gpu_attention(small: bool) -> Iterator[Contest]:
    for precision in PRECISIONS:
        for backward in (False, True):
            peers = ["grid_sample", "the original op", "deformops"]
            yield _attention(peers, small, 8, "cuda", precision, backward)


def _attention(
    peers: list[str], small: bool, frames: int, device: str, precision: str, backward: bool
) -> Contest:
    work = partial(op.work, (2, 3) if small else (12, 20), frames, device, precision, backward)
    sides = {"ours": Side(partial(work, "ours"), against=peers[0])}
    sides |= {p: Side(partial(work, p), against="" if p == peers[0] else peers[0]) for p in peers}
    passes = "forward and backward" if backward else "forward"
    return Contest(
        f"Deformable attention on {device}, batch {frames}, {precision}, {passes}", sides
    )


def gpu_tqf(small: bool) -> Iterator[Contest]:
    shape = (2, 64, 96) if small else (32, 360, 640)
    baseline = partial(networks.mask2former, shape, "cuda", "bfloat16")
    sides = {"Mask2Former": Side(baseline)}
    for count in (1, 16):
        ours = partial(networks.bare_network, shape, "cuda", "bfloat16", count)
        sides[f"ours, sentences: {count}"] = Side(ours, 1, "Mask2Former", count)
    yield Contest(f"TQF's network on a GPU, frames {shape}, bfloat16", sides)


def episode(small: bool) -> Iterator[Contest]:
    shape, name = (2, 64, 96) if small else (10, 241, 425), "ours once per way"
    for precision in PRECISIONS:
        work = partial(dma.episode, shape, precision)
        sides = {name: Side(partial(work, True)), "ours": Side(partial(work, False), against=name)}
        yield Contest(f"A 5-way episode of dma_R50, query frames {shape}, {precision}", sides)


def episodes(small: bool) -> Iterator[Contest]:
    shape, count = ((2, 64, 96), 4) if small else ((10, 241, 425), 100)
    # With nothing reused, every episode costs the same.
    sides = {"nothing reused": Side(partial(dma.episodes, shape, 2, 0), count / 2)}
    sides["ours"] = Side(partial(dma.episodes, shape, count, None), against="nothing reused")
    yield Contest(f"{count} 2-way episodes of dma_R50 over 10 videos {shape}", sides)


def scoring(small: bool) -> Iterator[Contest]:
    for size in [(48, 85)] if small else [(480, 854), (1080, 1920)]:
        sides = {"vos-benchmark": Side(partial(scores.peer, size))}
        sides["ours"] = Side(partial(scores.ours, size), against="vos-benchmark")
        yield Contest(f"J and F on {scores.FRAMES} frames {size}", sides)
