#!/usr/bin/env python
"""Find the stretches of a folder's videos in which something moves like an example."""

import argparse
import sys
from pathlib import Path

# The other imports take seconds, so they wait until --help has had its turn.
from vos_tools.options import add_example, add_model, add_output, collect_garbage_seldom

from vos_d2.errors import UserError, exit_on_user_error
from vos_d2.model_zoo import DEFAULTS


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("library", type=Path, metavar="LIBRARY", help="holds videos, or folders of frames")
    add_example(parser, "may be repeated, for more examples of the same motion", required=True)
    add("--hits", type=int, default=10, metavar="N", help="how many to show (default: 10)")
    add("--window", type=int, default=32, metavar="N", help="frames in a stretch (default: 32)")
    add("--index", type=Path, metavar="FILE", help="default: one in your cache folder")
    add_model(parser, DEFAULTS["DMA"])
    add_output(parser)
    return parser.parse_args()


def search(args: argparse.Namespace) -> None:
    from move_d2.data.marks import open_example

    if args.hits < 1:
        raise UserError("--hits must be at least 1.")
    examples = [open_example(*example) for example in args.example]

    from move_d2 import DMAPredictor
    from move_d2.search import MotionLibrary
    from move_d2.search.report import FILES, SHEET, describe_hit, write_report
    from vos_d2.data.writing import staged

    inputs = [args.library, *(Path(part) for example in args.example for part in example)]
    with staged(args.output, FILES, args.overwrite, inputs) as folder:
        predictor = DMAPredictor(args.model or DEFAULTS["DMA"], args.settings)
        library = MotionLibrary(args.library, predictor, args.index, args.window)
        shots = [predictor.example(*example) for example in examples]
        skipped = library.update(progress=sys.stderr.isatty())
        for cause in skipped.values():
            print(f"passed over: {cause}", file=sys.stderr)
        hits = library.search([*shots], args.hits)
        write_report(folder, hits, skipped)
    print(*map(describe_hit, hits), f"The contact sheet is {args.output / SHEET}", sep="\n")


def main() -> None:
    args = parse_arguments()
    collect_garbage_seldom()
    with exit_on_user_error():
        search(args)


if __name__ == "__main__":
    main()
