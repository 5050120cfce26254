#!/usr/bin/env python
"""Time this project and its baselines in turn, on the same threads."""

import argparse
import json
from pathlib import Path

# The other imports take seconds, so they wait until --help has had its turn.
from vos_d2.errors import UserError, exit_on_user_error

CPU_CASES = ["tqf", "training", "attention", "episode", "episodes", "scoring"]
GPU_CASES = ["gpu_attention", "gpu_tqf"]


def parse_arguments() -> argparse.Namespace:
    parser, cases = argparse.ArgumentParser(description=__doc__), CPU_CASES + GPU_CASES
    add = parser.add_argument
    add("--only", nargs="+", choices=cases, default=cases, metavar="CASE", help=", ".join(cases))
    add("--repeats", type=int, default=3, metavar="N", help="timings of each side (default: 3)")
    add("--threads", type=int, metavar="N", help="default: PyTorch's choice")
    add("--small", action="store_true", help="shrink every input, only to see that it all runs")
    add("--json", type=Path, metavar="FILE", help="also write the figures there")
    add("--overwrite", action="store_true", help="replace that file")
    return parser.parse_args()


def benchmark(args: argparse.Namespace) -> None:
    if min(args.repeats, args.threads or 1) < 1:
        raise UserError("--repeats and --threads must be at least 1.")
    if args.json and (not args.json.parent.is_dir() or (args.json.exists() and not args.overwrite)):
        raise UserError(f"{args.json} exists, or its folder does not. See --overwrite.")

    from vos_tools.timing import cases, race

    from vos_d2.data.writing import atomic_file

    machine, rows = race.describe_machine(args.threads), []
    print(", ".join(f"{key}: {value}" for key, value in machine.items()), flush=True)
    for name in args.only:
        for contest in getattr(cases, name)(args.small):
            rows += (own := race.run(contest, args.repeats, machine["threads"]))
            print(f"\n{contest.title}", *map(race.format_row, own), sep="\n  ", flush=True)
    if args.json:
        with atomic_file(args.json) as file:
            file.write(json.dumps({"machine": machine, "results": rows}, indent=2).encode())


def main() -> None:
    args = parse_arguments()
    with exit_on_user_error():
        benchmark(args)


if __name__ == "__main__":
    main()
