"""Put the network together from its parts."""

from dataclasses import dataclass
from typing import Any

from torch import nn

from vos_d2.modeling.frames import Normalizer
from vos_d2.modeling.pixel_decoder import PixelDecoder

from .cotracker import CoTracker
from .departures import Departures, Parts
from .encoder import VideoEncoder
from .frame_decoder import FrameDecoder
from .head import TrajectoryHead, VideoTokenHead
from .inter_frame import InterFrameAggregation
from .intra_frame import IntraFrameAggregation
from .looks import PooledLooks
from .network import TripleQueryFormer
from .queries import AppearanceQueries, InterFrameQueries, IntraFrameQueries
from .text import TextEncoder
from .tracker import GridTracker, lucas_kanade
from .tracks import TrackSelector


@dataclass(frozen=True)
class Sizes:
    """The paper's. Each is a key under `MODEL.TQF`."""

    dim: int = 256
    heads: int = 8
    pixel_decoder_layers: int = 6
    pixel_decoder_feedforward_dim: int = 1024
    frame_decoder_layers: int = 9
    feedforward_dim: int = 2048
    appearance_queries: int = 16
    intra_frame_queries: int = 8
    inter_frame_queries: int = 8
    top_k: int = 8
    tracker: str = "lucas_kanade"  # or "cotracker3"
    tracker_grid: int = 16  # points along the frame's shorter side


def build_network(
    sizes: Sizes,
    departures: Departures,
    parts: Parts,
    *,
    backbone: nn.Module,
    channels: list[int],
    normalizer: Normalizer,
    language_model: Any,
) -> TripleQueryFormer:
    dim = sizes.dim
    width = {"dim": dim, "heads": sizes.heads}
    tracker = track_selector = intra_frame_queries = intra_frame = None
    if parts.trajectory_fusion:
        follow = CoTracker() if sizes.tracker == "cotracker3" else lucas_kanade
        tracker = GridTracker(follow, sizes.tracker_grid)
        track_selector = TrackSelector(
            dim=dim, count=sizes.inter_frame_queries, with_motion=departures.motion_cues
        )
    if parts.intra_frame:
        intra_frame_queries = IntraFrameQueries(
            **width, count=sizes.intra_frame_queries, sentence=parts.sentence_fusion
        )
        intra_frame = IntraFrameAggregation(
            **width,
            signed_geometry=departures.signed_geometry,
            word_fusion=departures.word_fusion,
            positions=parts.relative_positions,
        )
    return TripleQueryFormer(
        encoder=VideoEncoder(
            backbone=backbone,
            pixel_decoder=PixelDecoder(
                channels,
                **width,
                layers=sizes.pixel_decoder_layers,
                feedforward_dim=sizes.pixel_decoder_feedforward_dim,
            ),
            dim=dim,
            normalizer=normalizer,
            pixel_positions=departures.pixel_positions,
        ),
        text_encoder=TextEncoder(language_model, language_model.config.hidden_size, dim),
        tracker=tracker,
        track_selector=track_selector,
        appearance_queries=AppearanceQueries(
            **width,
            count=sizes.appearance_queries,
            top_k=sizes.top_k,
            backbone_channels=channels if parts.cross_modal_fusion else [],
        ),
        intra_frame_queries=intra_frame_queries,
        inter_frame_queries=InterFrameQueries(
            **width,
            count=sizes.inter_frame_queries,
            residual=departures.residuals,
            positions=parts.track_positions and parts.trajectory_fusion,
        ),
        frame_decoder=FrameDecoder(
            **width,
            queries=sizes.appearance_queries,
            layers=sizes.frame_decoder_layers,
            feedforward_dim=sizes.feedforward_dim,
        ),
        looks=PooledLooks(channels, dim) if departures.pooled_looks else None,
        intra_frame=intra_frame,
        inter_frame=InterFrameAggregation(
            **width,
            feedforward_dim=sizes.feedforward_dim,
            with_motion=departures.motion_cues,
            word_fusion=departures.word_fusion,
            residuals=departures.residuals,
            predictive_linking=departures.predictive_linking,
            aggregate=parts.inter_frame,
        ),
        head=TrajectoryHead(dim) if departures.select_trajectories else VideoTokenHead(dim),
        frame_head=nn.Linear(dim, 1) if departures.all_objects else None,
    )
