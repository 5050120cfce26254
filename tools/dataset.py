#!/usr/bin/env python
"""Generate, check, show and import datasets; score and submit folders of masks."""

import argparse
import json
import sys
from pathlib import Path

# The other imports take seconds, so they wait until --help has had its turn.
from vos_tools.options import add_output

from vos_d2.errors import UserError, exit_on_user_error, refuse_to_overwrite


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    parsers = {}
    for function in generate, check, show, score, submit:
        command = commands.add_parser(function.__name__, help=function.__doc__)
        command.add_argument("dataset", help="a name such as mevis_valid_u, or a folder")
        command.set_defaults(run=function)
        parsers[function] = command
    for function in score, submit:
        parsers[function].add_argument("masks", type=Path, help="<video>/<expression>/<frame>.png")
    for function, kind in {show: "DIR", submit: "ZIP"}.items():
        add_output(parsers[function], kind)
    parsers[show].add_argument("--videos", type=int, default=10, help="how many (default: 10)")
    command = commands.add_parser("import", help=import_.__doc__)
    command.add_argument("table", type=Path, help="a CSV file: see docs/fine_tuning.md")
    add_output(command)
    command.set_defaults(run=import_)
    return parser.parse_args()


def generate(args: argparse.Namespace) -> None:
    """write a split of shapes or motions now, instead of on first use"""
    from vos_d2.data import shapes

    splits = {f"shapes_{name}": shapes.ensure_split for name in shapes.SPLITS}
    splits |= {f"motions_{name}": shapes.ensure_motion_split for name in shapes.MOTION_SPLITS}
    if args.dataset not in splits:
        raise UserError(f"{args.dataset} is not generated. Choose from: {', '.join(splits)}.")
    print(splits[args.dataset](args.dataset.partition("_")[2]))


def check(args: argparse.Namespace) -> None:
    """read every frame and mask, and list all problems"""
    from vos_tools.surveys import check_dataset

    summary, problems = check_dataset(args.dataset)
    print(summary, *problems, f"{len(problems) or 'No'} problems.", sep="\n")
    if problems:
        sys.exit(2)


def show(args: argparse.Namespace) -> None:
    """draw the true masks over some frames"""
    from vos_tools.surveys import show_dataset

    count = show_dataset(args.dataset, args.videos, args.output, args.overwrite)
    print(f"Wrote {count} pictures to {args.output}")


def import_(args: argparse.Namespace) -> None:
    """make a dataset of your own videos, masks and sentences or motions"""
    from vos_d2.data.importing import import_dataset

    for folder, count in import_dataset(args.table, args.output, args.overwrite).items():
        print(f"Wrote {count} labels to {folder}")


def score(args: argparse.Namespace) -> None:
    """score any method's folder of PNGs"""
    from tqf_d2.evaluation.folders import score_folder

    print(json.dumps(score_folder(args.dataset, args.masks), indent=2))


def submit(args: argparse.Namespace) -> None:
    """pack a folder of PNGs for the benchmark's server"""
    from tqf_d2.evaluation.folders import write_submission

    if not args.overwrite:
        refuse_to_overwrite(args.output)
    print(
        f"Packed {write_submission(args.dataset, args.masks, args.output)} masks in {args.output}"
    )


def main() -> None:
    args = parse_arguments()
    with exit_on_user_error():
        args.run(args)


if __name__ == "__main__":
    main()
