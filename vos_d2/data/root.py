import os
from pathlib import Path


def datasets_root() -> Path:
    """Where datasets live, by Detectron2's convention."""
    return Path(os.environ.get("DETECTRON2_DATASETS", "datasets")).expanduser()
