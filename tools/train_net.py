#!/usr/bin/env python
"""Train a model, or evaluate it with --eval-only, in Detectron2's loop."""

import argparse
import pkgutil
from typing import Any

from vos_d2.errors import UserError, exit_on_user_error

# The other imports take seconds, so they wait until --help has had its turn.
TRAINERS = {"TQF": "tqf_d2.trainer:TQFTrainer", "DMA": "move_d2.trainer:DMATrainer"}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--config-file", required=True, metavar="FILE", help="a path, or a name such as tqf_tiny")
    add("--eval-only", action="store_true", help="score MODEL.WEIGHTS, or else the last checkpoint")
    add("--resume", action="store_true", help="continue from the last checkpoint in OUTPUT_DIR")
    add("--num-gpus", type=int, default=1, help="per machine")
    add("--num-machines", type=int, default=1)
    add("--machine-rank", type=int, default=0)
    add("--dist-url", default="auto", help="with several machines: tcp://HOST:PORT of the first")
    add("opts", nargs="*", metavar="KEY VALUE", help="settings that override the config file")
    return parser.parse_intermixed_args()


def find_trainer(config_file: str) -> Any:
    from vos_d2.config import read_config_file

    model = read_config_file(config_file).get("MODEL")
    architecture = model.get("META_ARCHITECTURE") if isinstance(model, dict) else None
    if str(architecture) not in TRAINERS:
        raise UserError(
            f"{config_file} must set MODEL.META_ARCHITECTURE to {' or '.join(TRAINERS)}. "
            "Start from a file in configs/."
        )
    return pkgutil.resolve_name(TRAINERS[str(architecture)])


def run(args: argparse.Namespace) -> Any:
    from vos_d2.engine.setup import set_up_run

    with exit_on_user_error():
        kind = find_trainer(args.config_file)
        cfg = kind.load_config(args.config_file, args.opts)
        set_up_run(cfg, args)
        if args.eval_only:
            return kind.evaluate_checkpoint(cfg)
        trainer = kind(cfg)
        trainer.resume_or_load(resume=args.resume)
        return trainer.train()


def main() -> None:
    args = parse_arguments()

    from vos_d2.engine.processes import start

    with exit_on_user_error():
        start(run, args)


if __name__ == "__main__":
    main()
