"""What is left out in turn, and what all the runs have in common."""

from dataclasses import dataclass, fields

from move_d2.modeling.departures import Departures as DMADepartures
from tqf_d2.modeling.departures import Departures as TQFDepartures

Settings = dict[str, object]


@dataclass(frozen=True)
class Study:
    config: str
    first_stage: str  # a checkpoint, which gives the parts of the network named below
    frozen: tuple[str, ...]
    trained: tuple[str, ...]
    rows: dict[str, Settings]
    scores: tuple[str, ...]


def _off(node: str, *switches: str) -> Settings:
    return {f"MODEL.{node}.{switch.upper()}": False for switch in switches}


def _departure_rows(model: str, departures: type) -> dict[str, Settings]:
    node, names = f"{model}.DEPARTURES", [field.name for field in fields(departures)]
    return {f"no_{name}": _off(node, name) for name in names} | {"as_printed": _off(node, *names)}


def _without_classifiers(*kinds: str) -> Settings:
    return {f"MODEL.DMA.LOSS.{kind}_CLASS_WEIGHT": 0.0 for kind in kinds}


_TABLE_3 = {
    "no_iia": ["intra_frame"],
    "no_ima": ["inter_frame"],
    "no_iia_ima": ["intra_frame", "inter_frame"],
    "no_rpe": ["relative_positions"],
    "no_cross_modal_fusion": ["cross_modal_fusion"],
    "no_sentence_fusion": ["sentence_fusion"],
    "no_trajectory_fusion": ["trajectory_fusion"],
    "no_pe": ["track_positions"],
    "text_queries": ["intra_frame", "inter_frame", "cross_modal_fusion", "trajectory_fusion"],
}
_TABLES_5_TO_7: dict[str, Settings] = {
    "mask_pooling": {"MODEL.DMA.MOTION_EXTRACTOR": "mask_pooling"},
    "appearance_only": {"MODEL.DMA.MOTION_EXTRACTOR": "none"},
    "motion_only": {"MODEL.DMA.APPEARANCE": False},
    "no_classifiers": _without_classifiers("OBJECT", "MOTION"),
    "motion_classifier": _without_classifiers("OBJECT"),
    "object_classifier": _without_classifiers("MOTION"),
}

STUDIES = {
    "tqf": Study(
        config="tqf_ablation",
        first_stage="tqf_shapes",
        frozen=("encoder.backbone", "encoder.pixel_decoder"),
        trained=(
            "encoder.position",
            "frame_decoder",
            "appearance_queries.initial",
            "text_encoder.projection",
        ),
        rows={"full": {}}
        | {row: _off("TQF.PARTS", *parts) for row, parts in _TABLE_3.items()}
        | _departure_rows("TQF", TQFDepartures),
        scores=("J&F", "J&F appearance", "J&F motion", "J&F reversal", "J&F relation", "N-Acc"),
    ),
    "dma": Study(
        config="dma_ablation",
        first_stage="dma_shapes",
        frozen=("encoder.pyramid", "proposal_generator"),
        trained=(),
        rows={"full": {}}
        | _TABLES_5_TO_7
        | _departure_rows("DMA", DMADepartures)
        | {"no_pasting": {"EPISODES.TRAIN.PASTING": 0.0}},
        scores=("J&F", "T-Acc", "N-Acc", "Match-Acc", "Pick-Acc"),
    ),
}
