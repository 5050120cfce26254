"""Find a weights file and read it as data."""

import hashlib
import re
from pathlib import Path, PurePosixPath
from typing import Any

import torch

from ..data.pickles import read_pickle
from ..errors import UserError

_TORCHVISION_NAME = re.compile(r"\w+_Weights\.\w+")


def local_file(name: str) -> Path | None:
    """Of a path, an https URL, or a name such as Swin3D_T_Weights.KINETICS400_V1."""
    if Path(name).is_file():
        return Path(name)
    try:
        if _TORCHVISION_NAME.fullmatch(name):
            from torchvision.models import get_weight

            name = get_weight(name).url
        if not name.startswith("https://"):
            return None
        digest = hashlib.sha256(name.encode()).hexdigest()[:16]
        path = Path(torch.hub.get_dir(), "checkpoints", digest + PurePosixPath(name).suffix)
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            torch.hub.download_url_to_file(name, str(path))
    except (OSError, ValueError, KeyError) as error:
        raise UserError(f"Cannot download {name} ({error}). Give the path of a copy.") from error
    return path


def read_weights_file(path: str | Path) -> dict[str, Any]:
    if Path(path).suffix == ".pkl":
        contents = read_pickle(path)
    else:
        try:
            contents = torch.load(path, map_location="cpu", weights_only=True)
        except Exception as error:  # damaged bytes can raise nearly anything
            raise UserError(
                f"Cannot read {path} as a checkpoint: it is damaged, or holds more than weights."
            ) from error
    if not isinstance(contents, dict):
        raise UserError(f"{path} holds no named weights.")
    return contents
