#!/usr/bin/env python
"""Segment what sentences describe, or what moves like example clips, in one video."""

import argparse
import sys
from pathlib import Path
from typing import Any

# The other imports take seconds, so they wait until --help has had its turn.
from vos_tools.options import add_example, add_model, add_output, collect_garbage_seldom

from vos_d2.errors import exit_on_user_error
from vos_d2.model_zoo import DEFAULTS


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", metavar="VIDEO", help="a video, a folder of frames or an image")
    prompts = parser.add_mutually_exclusive_group(required=True)
    prompts.add_argument("--text", action="append", metavar="SENTENCE", help="may be repeated")
    add_example(prompts, "may be repeated, each for a motion of its own")
    add_model(parser, f"{DEFAULTS['TQF']} for --text, {DEFAULTS['DMA']} for --example")
    add_output(parser)
    return parser.parse_args()


def by_text(args: argparse.Namespace, frames: Any) -> tuple[list[str], Any]:
    from tqf_d2.language.text import normalize_expression

    for sentence in args.text:  # a mistake should not wait for the model
        normalize_expression(sentence)

    from tqf_d2 import TQFPredictor

    predictor = TQFPredictor(args.model or DEFAULTS["TQF"], args.settings)
    return args.text, predictor(frames, args.text, progress=sys.stderr.isatty())


def by_example(args: argparse.Namespace, frames: Any) -> tuple[list[str], Any]:
    from move_d2.data.marks import open_example

    examples = [open_example(*example) for example in args.example]

    from move_d2 import DMAPredictor

    predictor = DMAPredictor(args.model or DEFAULTS["DMA"], args.settings)
    clips = [clip for clip, _ in args.example]
    return clips, predictor(frames, examples, progress=sys.stderr.isatty())


def main() -> None:
    args = parse_arguments()
    collect_garbage_seldom()

    from vos_d2.data.results import FILES, describe_result, write_results
    from vos_d2.data.video import open_video
    from vos_d2.data.writing import staged

    with exit_on_user_error():
        frames = open_video(args.video)
        inputs = [args.video, *(part for example in args.example or () for part in example)]
        with staged(args.output, FILES, args.overwrite, list(map(Path, inputs))) as folder:
            prompts, results = (by_text if args.text else by_example)(args, frames)
            write_results(folder, frames, prompts, results, progress=sys.stderr.isatty())
    for prompt, result in zip(prompts, results, strict=True):
        print(describe_result(repr(prompt), result))
    print(f"Wrote {', '.join(FILES)} to {args.output}")


if __name__ == "__main__":
    main()
