#!/usr/bin/env python
"""List the model zoo, convert pretrained weights, and export an encoder."""

import argparse
from pathlib import Path

# The other imports take seconds, so they wait until --help has had its turn.
from vos_d2 import model_zoo
from vos_d2.errors import UserError, exit_on_user_error


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    commands.add_parser("list", help=list_zoo.__doc__).set_defaults(run=list_zoo)

    command = commands.add_parser("convert", help=convert.__doc__)
    command.add_argument("source", help="a file, a URL, or a transformers model's name or folder")
    command.add_argument("--config-file", required=True, metavar="FILE")
    command.add_argument("--output", type=Path, required=True, metavar="PTH")
    command.add_argument("--overwrite", action="store_true")
    command.set_defaults(run=convert)
    return parser.parse_args()


def list_zoo(args: argparse.Namespace) -> None:
    """name the shipped checkpoints and configs"""
    print("Checkpoints:", *model_zoo.checkpoint_names(), sep="\n  ")
    print("Configs:", *model_zoo.config_names(), sep="\n  ")


def convert(args: argparse.Namespace) -> None:
    """turn a Mask2Former or a backbone into a checkpoint to start training from"""
    from vos_tools.architectures import find_trainer

    from vos_d2.engine.checkpoint import write_checkpoint
    from vos_d2.engine.loading import start_from

    kind = find_trainer(args.config_file)
    cfg = kind.load_config(args.config_file)
    model = kind.build_model(cfg)
    fresh = start_from(model, cfg, args.source)
    write_checkpoint(args.output, model, cfg.dump(), untrained=fresh)
    print(f"Wrote {args.output}. These parameters start fresh:", *fresh, sep="\n  ")


def main() -> None:
    args = parse_arguments()
    with exit_on_user_error():
        if "output" in args and args.output.exists() and not args.overwrite:
            raise UserError(f"{args.output} exists. Choose another --output, or add --overwrite.")
        args.run(args)


if __name__ == "__main__":
    main()
