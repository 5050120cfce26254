from detectron2.config import CfgNode

from vos_d2.config import (
    add_video_config,
    check_video_config,
    require_at_least,
    require_one_of,
    switch_keys,
)
from vos_d2.errors import UserError

from .modeling import dma  # noqa: F401 (registers the meta-architecture)
from .modeling.departures import Departures
from .modeling.oracles import ORACLES


def add_dma_config(cfg: CfgNode) -> None:
    """Add DMA's keys to a Detectron2 config. docs/configuration.md describes them."""
    add_video_config(cfg)
    cfg.INPUT.FRAMES_PER_CLIP = 5

    episodes = cfg.EPISODES = CfgNode()
    episodes.TEST_FOLDS = [0]  # their classes are held out of training; none: all classes in both
    episodes.SUPPORT_FRAMES = 5
    episodes.FRAME_SAMPLING = "even"  # or "move": partly at random, as the benchmark's code does
    episodes.TRAIN = CfgNode({"WAYS": 2, "SHOTS": 1, "RELATIVES": 0.3})
    episodes.TRAIN.PASTING = 0.0  # the share of clips that get an object of a related class added
    episodes.TEST = CfgNode({"WAYS": 2, "SHOTS": 1, "RELATIVES": 0.0})
    episodes.TEST.COUNT = 20000  # for each fold
    episodes.TEST.SEED = 0
    episodes.TEST.CLASSES = []  # of the fold; none: all
    episodes.TEST.CONTROL = "none"  # or "still", or "reversed"

    model = cfg.MODEL.DMA = CfgNode()
    model.DIM = 256
    model.MOTION_DIM = 256
    model.DECODER_DIM = 128
    model.HEADS = 8
    model.PROTOTYPES = 15
    model.PROTOTYPE_LAYERS = 6
    model.ATTENTION_LAYERS = 3
    model.MOTION_EXTRACTOR = "differencing"  # or "mask_pooling" (Table 5), or "none" (Table 6)
    model.MOTION_BLOCKS = 2
    model.APPEARANCE = True  # Table 6
    model.OBJECT_CLASSES = 88  # at most, in the training data
    model.MOTION_CLASSES = 228
    model.DEPARTURES = switch_keys(Departures)
    model.SIGNATURES = False  # the score is mostly that of a frozen backbone's own features
    model.CHOOSE_MOVERS = False  # the decoder draws every object, and the score chooses among them

    model.LOSS = CfgNode()
    model.LOSS.CROSS_ENTROPY_WEIGHT = 0.25  # these two apply to masks and to proposals
    model.LOSS.IOU_WEIGHT = 5.0
    model.LOSS.MATCH_WEIGHT = 1.0
    model.LOSS.PAIR_WEIGHT = 0.3  # with HARD_NEGATIVES
    model.LOSS.MISTAKE_COST = 1.0  # there, of a false match against a missed one
    model.LOSS.OBJECT_CLASS_WEIGHT = 0.005  # 0 leaves the classifier out (Table 7)
    model.LOSS.MOTION_CLASS_WEIGHT = 0.005

    model.TEST = CfgNode()
    model.TEST.THRESHOLD = 0.5  # a way that scores above it is present
    model.TEST.WINDOW = 96  # the most consecutive frames that are taken as one motion; 0: all
    model.TEST.PER_WINDOW = True  # each window is judged alone, instead of by the mean over all
    model.TEST.EXCLUSIVE = False  # a pixel that several ways claim goes to the surest alone
    model.TEST.CACHE_MEGABYTES = 2048  # of encoded queries and examples
    model.TEST.ORACLE = "none"  # or "motion", or "mask" (Table 8)


def check_dma_config(cfg: CfgNode) -> None:
    """Refuse settings that would otherwise fail obscurely, deep inside the model."""
    check_video_config(cfg, "DMA")
    model = cfg.MODEL.DMA
    sizes = ["HEADS", "MOTION_DIM", "PROTOTYPES", "PROTOTYPE_LAYERS", "ATTENTION_LAYERS"]
    counts = [
        "SUPPORT_FRAMES",
        "TRAIN.WAYS",
        "TRAIN.SHOTS",
        "TEST.WAYS",
        "TEST.SHOTS",
        "TEST.COUNT",
    ]
    require_at_least(cfg, 1, *(f"MODEL.DMA.{key}" for key in sizes))
    require_at_least(cfg, 1, *(f"EPISODES.{key}" for key in counts))
    require_at_least(cfg, 0, "EPISODES.TEST.SEED", "MODEL.DMA.TEST.WINDOW")
    require_one_of(cfg, "EPISODES.FRAME_SAMPLING", ("even", "move"))
    require_one_of(cfg, "EPISODES.TEST.CONTROL", ("none", "still", "reversed"))
    require_one_of(cfg, "MODEL.DMA.MOTION_EXTRACTOR", ("differencing", "mask_pooling", "none"))
    require_one_of(cfg, "MODEL.DMA.TEST.ORACLE", ORACLES)
    for key in ("DIM", "DECODER_DIM"):
        if model[key] < 2 or model[key] % model.HEADS:
            raise UserError(f"MODEL.DMA.{key} is {model[key]}. Make it a multiple of HEADS.")
    if cfg.MODEL.FPN.NORM == "GN" and model.DIM % 32:
        raise UserError(f"MODEL.DMA.DIM is {model.DIM}. With MODEL.FPN.NORM GN, 32 must divide it.")
    if model.MOTION_EXTRACTOR == "none" and not model.APPEARANCE:
        raise UserError("MODEL.DMA needs a MOTION_EXTRACTOR or APPEARANCE. Turn one of them on.")
