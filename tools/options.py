"""What several commands share."""

import argparse
import atexit
import gc
from pathlib import Path
from typing import Any


def add_output(parser: argparse.ArgumentParser, kind: str = "DIR") -> None:
    parser.add_argument("--output", type=Path, required=True, metavar=kind)
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier output")


def add_model(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument("--model", metavar="NAME|FILE", help=f"a checkpoint (default: {default})")
    parser.add_argument(
        "--set",
        nargs=2,
        action="extend",
        default=[],
        dest="settings",
        metavar=("KEY", "VALUE"),
        help="change a key of the model's config",
    )


def add_example(parser: Any, repeats: str, required: bool = False) -> None:
    parser.add_argument(
        "--example",
        nargs=2,
        action="append",
        required=required,
        metavar=("CLIP", "MASKS"),
        help="MASKS is a folder with a PNG for each frame, click:X,Y[,FRAME] or "
        f"box:LEFT,TOP,RIGHT,BOTTOM[,FRAME]; {repeats}",
    )


def collect_garbage_seldom() -> None:
    """Importing the libraries makes a million objects, which Python would keep looking through."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
