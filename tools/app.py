#!/usr/bin/env python
"""A web page for both kinds of prompt, reachable from this machine only."""

import argparse
import os
import tempfile
from importlib.util import find_spec

# The other imports take seconds, so they wait until --help has had its turn.
from vos_d2.errors import UserError, exit_on_user_error
from vos_d2.model_zoo import DEFAULTS


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--text-model", default=DEFAULTS["TQF"], metavar="NAME|FILE", help="default: %(default)s")
    add(
        "--example-model", default=DEFAULTS["DMA"], metavar="NAME|FILE", help="default: %(default)s"
    )
    add("--port", type=int, help="default: the first free one from 7860")
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    # Uploads and results are private to this user, and go when the server stops.
    with exit_on_user_error(), tempfile.TemporaryDirectory(prefix="vos-app-") as folder:
        if not find_spec("gradio"):
            raise UserError('The page needs Gradio. In the checkout, run: pip install ".[app]"')
        os.environ |= {"GRADIO_TEMP_DIR": folder, "GRADIO_ANALYTICS_ENABLED": "False"}

        from vos_tools.page import serve

        serve(args.text_model, args.example_model, args.port, folder)


if __name__ == "__main__":
    main()
