"""The meta-architecture: Detectron2's view of the network."""

import json
from typing import Any

import torch
from detectron2.config import CfgNode, configurable
from detectron2.modeling import FPN, META_ARCH_REGISTRY
from torch import Tensor, nn

from vos_d2.modeling.backbones import build_pretrained_backbone
from vos_d2.modeling.frames import Normalizer
from vos_d2.modeling.result import Result

from .criterion import Criterion, LossWeights
from .departures import Departures
from .encoder import ClipEncoder, Differencing, PlainFeatures
from .inference import ClipPlan, describe_ways, paint, predict
from .inputs import TrainingEpisode
from .mask_decoder import MaskDecoder, MotionAgreement
from .matching import MatchingScore
from .network import MotionAppearanceNetwork, mask_cells
from .oracles import match_true_masks, true_scores
from .proposals import ProposalGenerator
from .prototypes import PrototypeExtractor
from .transformer import PrototypeAttention


@META_ARCH_REGISTRY.register()
class DMA(nn.Module):
    """Runs the network on each episode, and returns its losses or each way's masks.

    Episodes go through one at a time, so they need no common size and never affect each other.
    """

    @configurable
    def __init__(
        self,
        *,
        network: MotionAppearanceNetwork,
        criterion: Criterion,
        plan: ClipPlan,
        threshold: float,
        oracle: str,
    ) -> None:
        super().__init__()
        self.network = network
        self.criterion = criterion
        self.plan = plan
        self.threshold = threshold
        self.oracle = oracle
        # Saved with the weights, so that a trained class is never scored as an unseen one.
        self.seen_classes: set[str] = set()

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        model = cfg.MODEL.DMA
        departures = Departures(**{key.lower(): on for key, on in model.DEPARTURES.items()})
        clip_length = cfg.INPUT.FRAMES_PER_CLIP if departures.interleaved_clips else 0
        return {
            "network": _build_network(cfg, departures),
            "criterion": _build_criterion(model, departures),
            "plan": ClipPlan(model.TEST.WINDOW, clip_length),
            "threshold": model.TEST.THRESHOLD,
            "oracle": model.TEST.ORACLE,
        }

    def get_extra_state(self) -> Tensor:
        return torch.tensor(list(json.dumps(sorted(self.seen_classes)).encode()), dtype=torch.uint8)

    def set_extra_state(self, state: Tensor) -> None:
        self.seen_classes |= set(json.loads(bytes(state.tolist())))

    @property
    def device(self) -> torch.device:
        return self.network.encoder.normalizer.mean.device

    def forward(self, episodes: list[dict[str, Any]]) -> dict[str, Tensor] | list[list[Result]]:
        """episodes: as `EpisodeMapper` makes them."""
        if not self.training:
            return [self._segment(episode) for episode in episodes]
        losses = [self._losses(episode["training"].to(self.device)) for episode in episodes]
        return {name: torch.stack([each[name] for each in losses]).mean() for name in losses[0]}

    def _losses(self, episode: TrainingEpisode) -> dict[str, Tensor]:
        network = self.network
        clips = network.encoder(episode.frames, episode.times)
        regions = network.prototypes(clips, mask_cells(episode.regions))
        regions = regions.map(lambda part: part.flatten(0, 1))
        query = network.prepare_query(clips.first(len(episode.supports)))
        prediction = network(query, regions.map(lambda part: part[episode.supports].mean(2)))
        return self.criterion(episode, regions, query.proposals, prediction, network.matching_score)

    def _segment(self, episode: dict[str, Any]) -> list[Result]:
        network, frames, threshold = self.network, episode["frames"], self.threshold
        ways = describe_ways(network, episode["ways"], self.device)
        oracle = self.oracle if "truth" in episode else "none"
        if oracle == "mask":
            return match_true_masks(network, frames, ways, self.plan, episode["truth"], threshold)
        masks, matches = predict(network, frames, ways, self.plan)
        scores = true_scores(episode["truth"]) if oracle == "motion" else matches.sigmoid()
        return paint(masks, scores.to(self.device), threshold, frames.shape[-2:], episode["size"])


def _build_network(cfg: CfgNode, departures: Departures) -> MotionAppearanceNetwork:
    model = cfg.MODEL.DMA
    dim, motion_dim, width, heads = model.DIM, model.MOTION_DIM, model.DECODER_DIM, model.HEADS
    extractor: nn.Module | None = None
    if model.MOTION_EXTRACTOR == "differencing":
        extractor = Differencing(dim, motion_dim, model.MOTION_BLOCKS)
    elif model.MOTION_EXTRACTOR == "mask_pooling":
        extractor = PlainFeatures(dim, motion_dim)
    moves = extractor is not None
    backbone = build_pretrained_backbone(cfg)
    return MotionAppearanceNetwork(
        encoder=ClipEncoder(
            normalizer=Normalizer(cfg.MODEL.PIXEL_MEAN, cfg.MODEL.PIXEL_STD),
            pyramid=FPN(backbone, list(backbone.output_shape()), dim, cfg.MODEL.FPN.NORM),
            motion_extractor=extractor,
        ),
        proposal_generator=ProposalGenerator(dim, width),
        prototypes=PrototypeExtractor(
            dim=dim,
            motion_dim=motion_dim,
            heads=heads,
            count=model.PROTOTYPES,
            layers=model.PROTOTYPE_LAYERS,
            use_motion=moves,
            use_appearance=model.APPEARANCE,
            masked_motion=departures.masked_motion or model.MOTION_EXTRACTOR == "mask_pooling",
        ),
        prototype_attention=PrototypeAttention(dim, heads, model.ATTENTION_LAYERS),
        mask_decoder=MaskDecoder(
            dim=dim,
            width=width,
            heads=heads,
            agreement=(
                MotionAgreement(motion_dim, width) if moves and departures.dense_motion else None
            ),
        ),
        matching_score=MatchingScore(
            aligned=moves and departures.aligned_score, paths=moves and departures.mask_paths
        ),
        rescore=departures.rescore,
    )


def _build_criterion(model: CfgNode, departures: Departures) -> Criterion:
    loss = model.LOSS
    weights = LossWeights(
        cross_entropy=loss.CROSS_ENTROPY_WEIGHT,
        iou=loss.IOU_WEIGHT,
        match=loss.MATCH_WEIGHT,
        pair=loss.PAIR_WEIGHT,
        object_class=loss.OBJECT_CLASS_WEIGHT,
        motion_class=loss.MOTION_CLASS_WEIGHT,
    )
    objects = weights.object_class and model.APPEARANCE
    motions = weights.motion_class and model.MOTION_EXTRACTOR != "none"
    return Criterion(
        weights=weights,
        object_classifier=nn.Linear(model.DIM, model.OBJECT_CLASSES) if objects else None,
        motion_classifier=nn.Linear(model.MOTION_DIM, model.MOTION_CLASSES) if motions else None,
        hard_negatives=departures.hard_negatives,
    )
