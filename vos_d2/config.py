"""The config keys that both models use, and reading a config from the command line."""

import difflib
import zipfile
from collections.abc import Callable, Sequence
from operator import attrgetter
from pathlib import Path

import torch
import yaml
from detectron2.config import CfgNode, get_cfg
from detectron2.utils.file_io import PathManager

from . import model_zoo
from .engine.stored_config import flatten, stored_config
from .errors import UserError
from .modeling.precision import PRECISIONS
from .weights.files import read_weights_file

PathManager.set_logging(False)  # its telemetry prints a traceback whenever a config is read


def add_video_config(cfg: CfgNode) -> None:
    cfg.MODEL.DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
    cfg.MODEL.START_FROM = ""  # like MODEL.WEIGHTS, but --eval-only never takes it
    cfg.MODEL.BACKBONE.WEIGHTS = ""  # a hub name or a folder; empty starts from scratch
    cfg.MODEL.RESNETS.NARROW_CHANNELS = [24, 32, 48, 64, 80]  # the stem, then res2 to res5; rising
    cfg.MODEL.SWIN = CfgNode({"EMBED_DIM": 96, "DEPTHS": [2, 2, 6, 2], "NUM_HEADS": [3, 6, 12, 24]})
    cfg.MODEL.SWIN.WINDOW_SIZE = 7
    cfg.MODEL.SWIN.DROP_PATH_RATE = 0.2
    cfg.MODEL.DINO = CfgNode({"WEIGHTS": "facebook/dinov2-small", "DETAIL_CHANNELS": 24})
    cfg.FEATURE_STORE = CfgNode({"DIR": "", "GIGABYTES": 20.0})  # of a frozen DINOv2's features

    cfg.INPUT.FRAMES_PER_CLIP = 8
    cfg.INPUT.SAMPLING_WINDOW = 0  # a clip is drawn from this many frames in a row; 0: all
    cfg.INPUT.SMALLEST_CROP = 0.7  # of each side; 1 turns cropping off
    cfg.INPUT.PHOTOMETRIC = 0.2  # the largest change in brightness, contrast and saturation

    cfg.SOLVER.BACKBONE_LR_FACTOR = 1.0
    cfg.SOLVER.MAX_GRADIENT_NORM = 1.0  # over the whole model; 0 turns clipping off
    cfg.SOLVER.CHECKPOINTS_TO_KEEP = 0  # of a run's periodic ones; 0 keeps all
    cfg.SOLVER.MOST_SKIPPED_STEPS = 20  # in a row, for a loss or gradient that is not finite
    cfg.SOLVER.AMP.PRECISION = "auto"  # with AMP.ENABLED
    cfg.SOLVER.CHECKPOINT_ACTIVATIONS = False  # recompute them, to save memory
    cfg.DATALOADER.MOST_DAMAGED_VIDEOS = 10  # that training passes over
    cfg.TEST.PRECISION = "auto"  # bfloat16 where the hardware has it, else float32
    cfg.VIS_PERIOD = 200


def load_config(
    add_config: Callable[[CfgNode], None],
    check_config: Callable[[CfgNode], None],
    path: str | Path,
    overrides: Sequence[str] = (),
) -> CfgNode:
    cfg = get_cfg()
    add_config(cfg)
    merge_settings(cfg, read_config_file(path), overrides, not _checkpoint_file(path))
    check_config(cfg)
    cfg.freeze()
    return cfg


def read_config_file(path: str | Path) -> CfgNode:
    """The settings of a file with its `_BASE_`, of a model-zoo name, or of a checkpoint."""
    if checkpoint := _checkpoint_file(path):
        path = checkpoint
        stored = stored_config(read_weights_file(path), path)
        stored.setdefault("MODEL", CfgNode()).pop("DEVICE", None)
        for key in ("OUTPUT_DIR", "FEATURE_STORE"):  # someone's file must not say where we write
            stored.pop(key, None)
        stored.MODEL.WEIGHTS = str(path)
        return stored
    if not Path(path).exists() and not Path(path).suffix:
        path = model_zoo.get_config_file(str(path))
    try:
        return CfgNode(CfgNode.load_yaml_with_base(str(path), allow_unsafe=False))
    except OSError as error:
        raise UserError(
            f"Cannot read the config {error.filename}: {error.strerror}. Check --config-file."
        ) from error
    except (yaml.YAMLError, AttributeError, TypeError, UnicodeError) as error:
        cause = " ".join(str(error).split())
        raise UserError(f"{path} is not a YAML file of KEY: value settings ({cause}).") from error


def _checkpoint_file(path: str | Path) -> str | None:
    if str(path) in model_zoo.checkpoint_names():
        return model_zoo.get_checkpoint_file(str(path))
    return str(path) if Path(path).suffix == ".pth" or zipfile.is_zipfile(path) else None


def merge_settings(cfg: CfgNode, from_file: CfgNode, overrides: Sequence[str], typed: bool) -> None:
    """Apply a file's settings, then the command line's KEY VALUE pairs.

    A file that was not typed may come from a Detectron2 with other keys, which we do not use.
    """
    if len(overrides) % 2:
        raise UserError(f"Settings come in KEY VALUE pairs, but got: {' '.join(overrides)}")
    known = flatten(cfg)
    settings = [(key, value) for key, value in flatten(from_file).items() if typed or key in known]
    for key, value in [*settings, *zip(overrides[::2], overrides[1::2], strict=True)]:
        if key not in known:
            close = difflib.get_close_matches(key.upper(), known, 1)
            fix = f"Did you mean {close[0]}?" if close else "See docs/configuration.md."
            raise UserError(f"Unknown config key {key}. {fix}")
        value = _like(known[key], value, key)
        try:
            cfg.merge_from_list([key, repr(value) if isinstance(value, str) else value])
        except ValueError as error:
            raise UserError(f"{key} takes a value like {known[key]!r}, not {value!r}.") from error


def _like(default: object, typed: object, key: str) -> object:
    """Accept 1 for 1.0, a folder called 2027, and one dataset or fold without brackets."""
    value = CfgNode._decode_cfg_value(typed)
    if isinstance(default, str) and isinstance(value, int | float):
        return str(typed)
    if isinstance(default, str) and value is None:
        return ""
    if isinstance(default, float) and type(value) is int:
        return float(value)
    if isinstance(default, list) and type(value) is int:
        return [value]
    return (value,) if key.startswith("DATASETS.") and isinstance(value, str) else value


def check_video_config(cfg: CfgNode, architecture: str) -> None:
    if architecture != cfg.MODEL.META_ARCHITECTURE:
        raise UserError(
            f"MODEL.META_ARCHITECTURE must be {architecture}. Start from a file in configs/."
        )
    if cfg.INPUT.FORMAT != "RGB":
        raise UserError("Frames are always read as RGB. Set INPUT.FORMAT RGB.")
    require_at_least(cfg, 1, "INPUT.FRAMES_PER_CLIP", "SOLVER.MAX_ITER", "SOLVER.IMS_PER_BATCH")
    require_one_of(cfg, "TEST.PRECISION", PRECISIONS)
    require_one_of(cfg, "SOLVER.AMP.PRECISION", PRECISIONS)


def require_one_of(cfg: CfgNode, key: str, choices: Sequence[str]) -> None:
    if (value := attrgetter(key)(cfg)) not in choices:
        raise UserError(f"{key} is {value!r}. Make it one of: {', '.join(choices)}.")


def require_at_least(cfg: CfgNode, least: int, *keys: str) -> None:
    for key in keys:
        if (value := attrgetter(key)(cfg)) < least:
            raise UserError(f"{key} is {value}. Make it at least {least}.")


def switch_keys(kind: type) -> CfgNode:
    """A dataclass's defaults as config keys."""
    return CfgNode({name.upper(): on for name, on in vars(kind()).items()})


def switches[T](kind: type[T], keys: CfgNode) -> T:
    return kind(**{name: keys[name.upper()] for name in vars(kind())})
