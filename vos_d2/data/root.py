"""Where datasets live."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from ..errors import UserError


def datasets_root() -> Path:
    """By Detectron2's convention."""
    return Path(os.environ.get("DETECTRON2_DATASETS", "datasets")).expanduser()


def downloaded_folder(*candidates: str) -> Path:
    """The first of these that is under the root."""
    folders = [datasets_root() / candidate for candidate in candidates]
    for folder in folders:
        if folder.is_dir():
            return folder
    raise UserError(
        f"The dataset is missing: there is no folder {folders[0]}. Put it there (see "
        "docs/datasets.md), or set DETECTRON2_DATASETS to the folder that holds your datasets."
    )


def generated_folder(name: str, write: Callable[[Path], None]) -> Path:
    """A folder under the root, written now if it is not there."""
    folder = datasets_root() / name
    if folder.exists():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):  # the ranks of one job all arrive at once
            if not folder.exists():
                partial = folder.with_suffix(".partial")
                shutil.rmtree(partial, ignore_errors=True)  # left by an interrupted run
                write(partial)
                partial.rename(folder)
    except OSError as error:
        raise UserError(
            f"Cannot generate the dataset {folder}: {error.strerror}. "
            "Set DETECTRON2_DATASETS to a writable folder."
        ) from error
    return folder
