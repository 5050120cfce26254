#!/usr/bin/env python
"""Train tqf_tiny briefly, score it beside the shipped models, and draw their masks."""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterable, Iterator
from itertools import repeat
from pathlib import Path

import numpy as np

from move_d2 import DMAPredictor
from move_d2.data.catalog import load_dataset
from move_d2.data.records import Video
from tqf_d2 import TQFPredictor
from tqf_d2.data.catalog import load_records
from tqf_d2.data.records import Expression
from vos_d2.data.masks import MaskSequence
from vos_d2.data.overlay import draw_overlay
from vos_d2.data.video import frame_size
from vos_d2.data.writing import write_video
from vos_d2.engine.scoring import metrics_file
from vos_d2.errors import exit_on_user_error

STEPS = 100
SENTENCES, MOTIONS = "shapes_test", "motions_test"
EPISODES = 200
SHOWN_VIDEOS = 10
KINDS_BY_INTEREST = ["reversal", "relation", "side", "motion", "absent", "appearance"]


def train_net(config: str, dataset: str, output: Path, *more: str) -> dict[str, float]:
    script = Path(__file__).with_name("train_net.py")
    command = [sys.executable, str(script), "--config-file", config, *more]
    status = subprocess.call([*command, "DATASETS.TEST", dataset, "OUTPUT_DIR", repr(str(output))])
    if status:
        sys.exit(status)
    return json.loads(metrics_file(output, dataset).read_text())


def interest(expression: Expression) -> int:
    return KINDS_BY_INTEREST.index(expression.kind)


def sentence_frames() -> Iterator[np.ndarray]:
    """The first test videos, each with four of its sentences."""
    predictor, records = TQFPredictor("tqf_shapes"), load_records(SENTENCES)[:SHOWN_VIDEOS]
    for record in sorted(records, key=lambda record: min(map(interest, record["expressions"]))):
        texts = [expression.text for expression in sorted(record["expressions"], key=interest)[:4]]
        results = predictor(record["frames"], texts)
        yield from grid(
            (record["frames"], result.masks, text + ("" if result.found else " (not found)"))
            for text, result in zip(texts, results, strict=True)
        )


def example_frames() -> Iterator[np.ndarray]:
    """Examples of two held-out motions, each beside what it finds in one video."""
    predictor, dataset = DMAPredictor("dma_shapes"), load_dataset(MOTIONS)
    unseen = set(dataset.classes(predictor.cfg.EPISODES.TEST_FOLDS))
    videos = [video for video in dataset.videos if video.actions.keys() <= unseen]
    for query in videos[:: len(videos) // SHOWN_VIDEOS]:
        panels = []
        for action in list(query.actions)[:2]:
            clip = next(v for v in videos if action in v.actions and v is not query)
            [result] = predictor(query.frames, [(clip.frames, masks := true_masks(clip, action))])
            panels.append((clip.frames, masks, f"example: {action}"))
            panels.append((query.frames, result.masks, "found" if result.found else "not found"))
        yield from grid(panels)


def true_masks(video: Video, action: str) -> MaskSequence:
    size = frame_size(video.frames)
    return video.action_masks(action, video.annotation.read(size), size)


def grid(panels: Iterable[tuple[Iterable[np.ndarray], MaskSequence, str]]) -> Iterator[np.ndarray]:
    clips = [map(draw_overlay, frames, masks, repeat(text)) for frames, masks, text in panels]
    for pictures in zip(*clips, strict=True):
        yield np.vstack([np.hstack(pictures[:2]), np.hstack(pictures[2:])])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=Path("output/demo"), metavar="DIR")
    output = parser.parse_args().output

    brief = f"DATASETS.TRAIN shapes_mini SOLVER.MAX_ITER {STEPS} SOLVER.WARMUP_ITERS 20".split()
    episodes = ["--eval-only", "EPISODES.TEST.COUNT", str(EPISODES)]
    rows = {
        f"tqf_tiny, trained just now for {STEPS} steps": train_net(
            "tqf_tiny", SENTENCES, output / "brief", *brief
        ),
        "tqf_shapes, shipped": train_net(
            "tqf_shapes", SENTENCES, output / "shipped", "--eval-only"
        ),
        "dma_shapes, shipped, on unseen motions": train_net(
            "dma_shapes", MOTIONS, output / "shipped", *episodes
        ),
    }
    with exit_on_user_error():
        write_video(output / "overlay.mp4", sentence_frames(), rate=5)
        write_video(output / "examples.mp4", example_frames(), rate=5)

    columns = ["J&F", "T-Acc", "N-Acc"]
    print(f"\n{'Scores on generated test videos':42}" + "".join(f"{name:>8}" for name in columns))
    for label, scores in rows.items():
        print(f"{label:42}" + "".join(f"{scores[name]:8.1f}" for name in columns))
    print("\nThe first row only shows that training runs: sentences take thousands of steps.")
    print(f"Masks for sentences: {output / 'overlay.mp4'}")
    print(f"Masks for examples: {output / 'examples.mp4'}")


if __name__ == "__main__":
    main()
