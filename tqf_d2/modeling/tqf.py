"""The meta-architecture: Detectron2's view of the network."""

from typing import Any

import torch
from detectron2.config import CfgNode, configurable
from detectron2.modeling import META_ARCH_REGISTRY
from torch import Tensor, nn
from transformers import AutoModel

from vos_d2.modeling.backbones import build_pretrained_backbone
from vos_d2.modeling.frames import Normalizer
from vos_d2.modeling.hub import from_hub
from vos_d2.modeling.losses import SetLoss
from vos_d2.modeling.pixel_decoder import build_pixel_decoder

from .criterion import Criterion, Targets
from .departures import Departures
from .encoder import VideoEncoder
from .frame_decoder import FrameDecoder
from .head import TrajectoryHead, VideoTokenHead
from .inter_frame import InterFrameAggregation
from .intra_frame import IntraFrameAggregation
from .looks import PooledLooks
from .network import TripleQueryFormer
from .queries import AppearanceQueries, InterFrameQueries, IntraFrameQueries
from .results import MaskPainter, RankedResult
from .text import TextEncoder
from .tracker import LucasKanadeTracker
from .tracks import TrackSelector


@META_ARCH_REGISTRY.register()
class TQF(nn.Module):
    """Runs the network on each clip, and returns its losses or each sentence's masks.

    Clips go through one at a time, so they need no common size and never affect each other.
    """

    @configurable
    def __init__(
        self,
        *,
        network: TripleQueryFormer,
        criterion: Criterion,
        threshold: float,
        frames_per_pass: int,
        sentences_per_pass: int,
    ) -> None:
        super().__init__()
        self.network = network
        self.criterion = criterion
        self.threshold = threshold
        self.frames_per_pass = frames_per_pass
        self.sentences_per_pass = sentences_per_pass

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        model, loss = cfg.MODEL.TQF, cfg.MODEL.TQF.LOSS
        departures = Departures(**{key.lower(): on for key, on in model.DEPARTURES.items()})
        return {
            "network": _build_network(cfg, departures),
            "criterion": Criterion(
                set_loss=SetLoss(loss.CLASS_WEIGHT, loss.MASK_WEIGHT, loss.DICE_WEIGHT),
                points=loss.POINTS,
                video_weight=loss.VIDEO_WEIGHT,
                frame_weight=loss.FRAME_WEIGHT,
                consistency_weight=loss.CONSISTENCY_WEIGHT,
                track_weight=loss.TRACK_WEIGHT,
                all_objects=departures.all_objects,
            ),
            "threshold": model.TEST.THRESHOLD,
            "frames_per_pass": model.TEST.FRAMES_PER_PASS,
            "sentences_per_pass": model.TEST.SENTENCES_PER_PASS,
        }

    @property
    def device(self) -> torch.device:
        return self.network.encoder.normalizer.mean.device

    def forward(self, clips: list[dict[str, Any]]) -> dict[str, Tensor] | list[list[RankedResult]]:
        """clips: as `ClipMapper` makes them."""
        if not self.training:
            return [self._segment(clip) for clip in clips]
        losses = [self._losses(clip) for clip in clips]
        return {name: torch.stack([each[name] for each in losses]).mean() for name in losses[0]}

    def _losses(self, clip: dict[str, Any]) -> dict[str, Tensor]:
        frames, times, masks, referred = (
            clip[key].to(self.device) for key in ("frames", "times", "masks", "referred")
        )
        return self.criterion(self.network(frames, times, clip["tokens"]), Targets(masks, referred))

    def _segment(self, clip: dict[str, Any]) -> list[RankedResult]:
        frames, times = clip["frames"].to(self.device), clip["times"].to(self.device)
        passes, pixels = self.network.infer(
            frames, times, clip["tokens"], self.frames_per_pass, self.sentences_per_pass
        )
        painter = MaskPainter(pixels, frames.shape[-2:], clip["size"])
        return [
            painter.result(logits.float().sigmoid(), embeddings, self.threshold, clip["ranked"])
            for part in passes
            for logits, embeddings in zip(part.logits, part.mask_embeddings, strict=True)
        ]


def _build_network(cfg: CfgNode, departures: Departures) -> TripleQueryFormer:
    model = cfg.MODEL.TQF
    dim = model.DIM
    width = {"dim": dim, "heads": model.HEADS}
    backbone = build_pretrained_backbone(cfg)
    channels = [shape.channels for shape in backbone.output_shape().values()]
    depth = {"num_hidden_layers": model.TEXT_LAYERS} if model.TEXT_LAYERS else {}
    language_model = from_hub(AutoModel, model.TEXT_ENCODER, add_pooling_layer=False, **depth)
    return TripleQueryFormer(
        encoder=VideoEncoder(
            backbone=backbone,
            pixel_decoder=build_pixel_decoder(
                channels,
                **width,
                layers=model.PIXEL_DECODER_LAYERS,
                feedforward_dim=model.PIXEL_DECODER_FEEDFORWARD_DIM,
            ),
            dim=dim,
            normalizer=Normalizer(cfg.MODEL.PIXEL_MEAN, cfg.MODEL.PIXEL_STD),
            pixel_positions=departures.pixel_positions,
        ),
        text_encoder=TextEncoder(language_model, language_model.config.hidden_size, dim),
        tracker=LucasKanadeTracker(model.TRACKER_GRID, departures.late_tracks),
        track_selector=TrackSelector(
            dim=dim,
            count=model.INTER_FRAME_QUERIES,
            suppression=departures.track_suppression,
            with_motion=departures.motion_cues,
        ),
        appearance_queries=AppearanceQueries(
            **width, count=model.APPEARANCE_QUERIES, top_k=model.TOP_K, backbone_channels=channels
        ),
        intra_frame_queries=IntraFrameQueries(**width, count=model.INTRA_FRAME_QUERIES),
        inter_frame_queries=InterFrameQueries(
            **width, count=model.INTER_FRAME_QUERIES, residual=departures.residuals
        ),
        frame_decoder=FrameDecoder(
            **width,
            queries=model.APPEARANCE_QUERIES,
            layers=model.FRAME_DECODER_LAYERS,
            feedforward_dim=model.FEEDFORWARD_DIM,
        ),
        looks=PooledLooks(channels, dim) if departures.pooled_looks else None,
        intra_frame=IntraFrameAggregation(
            **width,
            signed_geometry=departures.signed_geometry,
            word_fusion=departures.word_fusion,
        ),
        inter_frame=InterFrameAggregation(
            **width,
            feedforward_dim=model.FEEDFORWARD_DIM,
            with_motion=departures.motion_cues,
            word_fusion=departures.word_fusion,
            residuals=departures.residuals,
            predictive_linking=departures.predictive_linking,
        ),
        head=TrajectoryHead(dim) if departures.select_trajectories else VideoTokenHead(dim),
        frame_head=nn.Linear(dim, 1) if departures.all_objects else None,
    )
