from detectron2.config import CfgNode

from vos_d2.config import (
    add_video_config,
    check_video_config,
    require_at_least,
    require_one_of,
    switch_keys,
)
from vos_d2.errors import UserError

from .modeling import tqf  # noqa: F401 (registers the meta-architecture)
from .modeling.assembly import Sizes
from .modeling.departures import Departures, Parts


def add_tqf_config(cfg: CfgNode) -> None:
    """Add TQF's keys to a Detectron2 config. The sizes and loss weights are the paper's."""
    add_video_config(cfg)
    cfg.INPUT.SENTENCES_PER_CLIP = 1
    cfg.TEST.SAVE_MASKS = False  # they are always saved where the true ones are withheld

    model = cfg.MODEL.TQF = switch_keys(Sizes)
    model.TEXT_ENCODER = "FacebookAI/roberta-base"  # a hub name or a folder; always frozen
    model.TEXT_LAYERS = 0  # use only its first layers; 0: all

    model.DEPARTURES = switch_keys(Departures)
    model.PARTS = switch_keys(Parts)

    model.LOSS = CfgNode()
    model.LOSS.VIDEO_WEIGHT = 1.0
    model.LOSS.FRAME_WEIGHT = 1.0
    model.LOSS.CONSISTENCY_WEIGHT = 0.5
    model.LOSS.TRACK_WEIGHT = 0.2
    model.LOSS.CLASS_WEIGHT = 2.0  # these three apply within the video and frame losses
    model.LOSS.MASK_WEIGHT = 5.0
    model.LOSS.DICE_WEIGHT = 5.0
    model.LOSS.POINTS = 12544  # per frame

    model.TEST = CfgNode()
    model.TEST.THRESHOLD = 0.5  # every candidate scoring above it is part of the answer
    model.TEST.WINDOW = 96  # the most frames that are reasoned about together; 0: all
    model.TEST.FRAMES_PER_PASS = 8  # these two bound memory, and do not change results
    model.TEST.SENTENCES_PER_PASS = 16


def check_tqf_config(cfg: CfgNode) -> None:
    """Refuse settings that would otherwise fail obscurely, deep inside the model."""
    check_video_config(cfg, "TQF")
    model = cfg.MODEL.TQF
    counts = [
        "HEADS",
        "FRAME_DECODER_LAYERS",
        "INTRA_FRAME_QUERIES",
        "INTER_FRAME_QUERIES",
        "TOP_K",
    ]
    counts += ["TRACKER_GRID", "LOSS.POINTS", "TEST.FRAMES_PER_PASS", "TEST.SENTENCES_PER_PASS"]
    require_at_least(cfg, 1, *(f"MODEL.TQF.{key}" for key in counts))
    require_at_least(cfg, 1, "INPUT.SENTENCES_PER_CLIP")
    require_at_least(cfg, 0, "MODEL.TQF.TEST.WINDOW")
    require_one_of(cfg, "MODEL.TQF.TRACKER", ("lucas_kanade", "cotracker3"))
    require_at_least(cfg, 2, "MODEL.TQF.APPEARANCE_QUERIES")
    if model.DIM < 1 or model.DIM % 32 or model.DIM % model.HEADS:
        raise UserError(f"MODEL.TQF.DIM is {model.DIM}. Make it a multiple of 32 and of HEADS.")
