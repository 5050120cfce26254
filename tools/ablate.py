#!/usr/bin/env python
"""Measure what each part of a model contributes, on generated video. Finished runs are kept."""

import argparse
from importlib.util import find_spec
from pathlib import Path

# The other imports take seconds, so they wait until --help has had its turn.
from vos_d2.errors import UserError, exit_on_user_error


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("study", choices=["tqf", "dma"])
    add("opts", nargs="*", metavar="KEY VALUE", help="settings for every run")
    add("--rows", nargs="+", metavar="ROW", help="default: all, as in docs/ablations.md")
    add("--seeds", nargs="+", type=int, default=[0, 1, 2], metavar="N", help="default: 0 1 2")
    add("--output", type=Path, default=Path("output/ablations"), metavar="DIR")
    add("--plot", action="store_true", help="dma: draw the rows' prototypes in DIR/prototypes.png")
    return parser.parse_intermixed_args()


def ablate(args: argparse.Namespace) -> None:
    from vos_tools.ablation.runs import Runs
    from vos_tools.ablation.studies import STUDIES

    study = STUDIES[args.study]
    rows = args.rows or list(study.rows)
    if unknown := [row for row in rows if row not in study.rows]:
        raise UserError(f"There is no row {unknown[0]}. Choose among: {', '.join(study.rows)}.")
    if args.plot and (args.study != "dma" or not find_spec("sklearn")):
        raise UserError("--plot is for the dma study, and needs: pip install scikit-learn")
    runs = Runs(study, args.output / args.study, args.opts)
    runs.finish(rows, args.seeds)
    print(runs.table(rows, args.seeds))
    if args.plot:
        from vos_tools.ablation.plot import plot_prototypes

        path = args.output / "prototypes.png"
        plot_prototypes({row: runs.run_config(row, args.seeds[0]) for row in rows}, path)
        print(f"Wrote {path}")


def main() -> None:
    args = parse_arguments()
    with exit_on_user_error():
        ablate(args)


if __name__ == "__main__":
    main()
