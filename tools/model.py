#!/usr/bin/env python
"""List the model zoo, convert pretrained weights, and export an encoder."""

import argparse

# The other imports take seconds, so they wait until --help has had its turn.
from vos_tools.options import add_output

from vos_d2 import model_zoo
from vos_d2.errors import UserError, exit_on_user_error, refuse_to_overwrite


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    commands.add_parser("list", help=list_zoo.__doc__).set_defaults(run=list_zoo)

    command = commands.add_parser("convert", help=convert.__doc__)
    command.add_argument("source", help="a file, a URL, or a transformers model's name or folder")
    command.add_argument("--config-file", required=True, metavar="FILE")
    add_output(command, "PTH")
    command.set_defaults(run=convert)

    command = commands.add_parser("export", help=export.__doc__)
    command.add_argument("model", help="a checkpoint, or its name in the model zoo")
    command.add_argument(
        "--shape",
        type=int,
        nargs=3,
        metavar=("FRAMES", "HEIGHT", "WIDTH"),
        help="of its input (default: a training clip's length, at the test size and 16:9)",
    )
    add_output(command, "PT2")
    command.set_defaults(run=export)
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


def export(args: argparse.Namespace) -> None:
    """save the encoder, which no prompt reaches, with torch.export"""
    import torch
    from vos_tools.architectures import find_trainer

    from vos_d2.data.augmentation import fitted_size
    from vos_d2.data.writing import atomic_file
    from vos_d2.engine.loading import find_weights, load_trained
    from vos_d2.modeling.export import export_encoder

    if args.shape and min(args.shape) < 1:
        raise UserError("--shape takes three numbers from 1 up.")
    path = find_weights(args.model)
    cfg = find_trainer(path).load_config(path)
    size = fitted_size((9, 16), cfg.INPUT.MIN_SIZE_TEST, cfg.INPUT.MAX_SIZE_TEST)
    length, height, width = args.shape or (cfg.INPUT.FRAMES_PER_CLIP, *size)
    encoder = load_trained(cfg, path).get_submodule("network.encoder")
    with atomic_file(args.output) as file:
        torch.export.save(export_encoder(encoder, (length, height, width)), file)
    print(f"Wrote {args.output}. It takes uint8 RGB frames [{length}, 3, {height}, {width}].")


def main() -> None:
    args = parse_arguments()
    with exit_on_user_error():
        if "output" in args and not args.overwrite:
            refuse_to_overwrite(args.output)
        args.run(args)


if __name__ == "__main__":
    main()
