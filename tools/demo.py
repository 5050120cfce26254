#!/usr/bin/env python
"""Train tqf_tiny briefly, score it beside the shipped tqf_shapes, and draw the latter's masks."""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from tqf_d2.data.catalog import load_records
from tqf_d2.data.mapper import ClipMapper
from tqf_d2.data.records import Expression
from tqf_d2.trainer import TQFTrainer
from vos_d2 import model_zoo
from vos_d2.data.overlay import draw_overlay
from vos_d2.data.writing import write_video
from vos_d2.engine.checkpoint import VideoCheckpointer
from vos_d2.engine.scoring import metrics_file
from vos_d2.errors import exit_on_user_error

STEPS = 100
DATASET = "shapes_test"
SHOWN_VIDEOS = 10
KINDS_BY_INTEREST = ["reversal", "relation", "side", "motion", "absent", "appearance"]


def train_net(output: Path, *arguments: str) -> dict[str, float]:
    script = Path(__file__).with_name("train_net.py")
    command = [sys.executable, str(script), "--config-file", "tqf_tiny", *arguments]
    status = subprocess.call([*command, "DATASETS.TEST", DATASET, "OUTPUT_DIR", repr(str(output))])
    if status:
        sys.exit(status)
    return json.loads(metrics_file(output, DATASET).read_text())


def interest(expression: Expression) -> int:
    return KINDS_BY_INTEREST.index(expression.kind)


def overlay_frames() -> Iterator[np.ndarray]:
    """The first test videos, each with four of its sentences."""
    cfg = TQFTrainer.load_config("tqf_tiny")
    model, mapper = TQFTrainer.build_model(cfg).eval(), ClipMapper.from_config(cfg)
    VideoCheckpointer(model, cfg).load(model_zoo.get_checkpoint_file("tqf_shapes"))
    records = load_records(DATASET)[:SHOWN_VIDEOS]
    for record in sorted(records, key=lambda record: min(map(interest, record["expressions"]))):
        shown = sorted(record["expressions"], key=interest)[:4]
        with torch.no_grad():
            results = model([mapper.for_testing({**record, "expressions": shown})])[0]
        captions = [
            e.text + ("" if r.found else " (not found)")
            for e, r in zip(shown, results, strict=True)
        ]
        for t, frame in enumerate(record["frames"].read(range(len(record["frames"])))):
            panels = [
                draw_overlay(frame, r.masks[t], c) for r, c in zip(results, captions, strict=True)
            ]
            yield np.vstack([np.hstack(panels[:2]), np.hstack(panels[2:])])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=Path("output/demo"), metavar="DIR")
    output = parser.parse_args().output

    brief = f"DATASETS.TRAIN shapes_mini SOLVER.MAX_ITER {STEPS} SOLVER.WARMUP_ITERS 20".split()
    rows = {
        f"tqf_tiny, trained just now for {STEPS} steps": train_net(output / "brief", *brief),
        "tqf_shapes, shipped fully trained": train_net(
            output / "shipped", "--eval-only", "MODEL.WEIGHTS", "tqf_shapes"
        ),
    }
    with exit_on_user_error():
        write_video(output / "overlay.mp4", overlay_frames(), rate=5)

    columns = ["J&F", "J&F reversal", "J&F relation", "N-Acc"]
    print(f"\n{'Scores on ' + DATASET:42}" + "".join(f"{name:>14}" for name in columns))
    for label, scores in rows.items():
        print(f"{label:42}" + "".join(f"{scores[name]:14.1f}" for name in columns))
    print("\nThe first row only shows that training runs: sentences take thousands of steps.")
    print(f"The shipped model's masks, with captions: {output / 'overlay.mp4'}")


if __name__ == "__main__":
    main()
