#!/usr/bin/env python
"""Train a model, or evaluate it with --eval-only, in Detectron2's loop."""

import argparse
from typing import Any

# The other imports take seconds, so they wait until --help has had its turn.
from vos_d2.errors import exit_on_user_error


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--config-file", required=True, metavar="FILE", help="a config, its name, or a checkpoint")
    add("--eval-only", action="store_true", help="score MODEL.WEIGHTS, or else the last checkpoint")
    add("--resume", action="store_true", help="continue from the last checkpoint in OUTPUT_DIR")
    add("--num-gpus", type=int, default=1, help="processes per machine, also on a CPU")
    add("--num-machines", type=int, default=1)
    add("--machine-rank", type=int, default=0)
    add("--dist-url", default="auto", help="with several machines: tcp://HOST:PORT of the first")
    add("opts", nargs="*", metavar="KEY VALUE", help="settings that override the config file")
    return parser.parse_intermixed_args()


def load_config(args: argparse.Namespace) -> tuple[Any, Any]:
    from vos_tools.architectures import find_trainer

    kind = find_trainer(args.config_file)
    return kind, kind.load_config(args.config_file, args.opts)


def run(args: argparse.Namespace) -> Any:
    from vos_d2.engine.setup import set_up_run

    with exit_on_user_error():
        kind, cfg = load_config(args)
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
        start(run, args, load_config(args)[1].MODEL.DEVICE)


if __name__ == "__main__":
    main()
