"""The meta-architecture: Detectron2's view of the network."""

import json
from typing import Any

import torch
from detectron2.config import CfgNode, configurable
from detectron2.modeling import FPN, META_ARCH_REGISTRY
from torch import Tensor, nn

from vos_d2.config import switches
from vos_d2.modeling.backbones import build_pretrained_backbone, is_temporal
from vos_d2.modeling.cache import FeatureCache
from vos_d2.modeling.convolution import speed_up_convolutions
from vos_d2.modeling.frames import Normalizer
from vos_d2.modeling.precision import autocast
from vos_d2.modeling.result import Result

from .criterion import Criterion, LossWeights
from .departures import Departures
from .encoder import ClipEncoder, Differencing, PlainFeatures
from .inference import Segmenter
from .inputs import TrainingEpisode
from .mask_decoder import MaskDecoder, MotionAgreement
from .matching import MatchingScore
from .network import MotionAppearanceNetwork, mask_cells
from .oracles import match_true_masks, true_scores
from .proposals import ProposalGenerator
from .prototypes import PrototypeExtractor
from .signatures import Signatures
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
        segmenter: Segmenter,
        oracle: str,
        precision: str,
        cache: FeatureCache,
    ) -> None:
        super().__init__()
        self.network = network
        self.criterion = criterion
        self.segmenter = segmenter
        self.oracle = oracle
        self.precision = precision
        self.cache = cache  # of queries and examples that come up in several episodes
        self.register_load_state_dict_post_hook(_forget_features)
        # Saved with the weights, so that a trained class is never scored as an unseen one.
        self.seen_classes: set[str] = set()

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        model = cfg.MODEL.DMA
        departures, test = switches(Departures, model.DEPARTURES), model.TEST
        clip_length = cfg.INPUT.FRAMES_PER_CLIP if departures.interleaved_clips else 0
        network = _build_network(cfg, departures)
        return {
            "network": network,
            "criterion": _build_criterion(model, departures),
            "segmenter": Segmenter(
                network,
                test.THRESHOLD,
                test.WINDOW,
                clip_length,
                test.PER_WINDOW,
                test.EXCLUSIVE,
                model.CHOOSE_MOVERS,
            ),
            "oracle": test.ORACLE,
            "precision": cfg.TEST.PRECISION,
            "cache": FeatureCache(test.CACHE_MEGABYTES),
        }

    def train(self, mode: bool = True) -> "DMA":
        self.cache.clear()
        return super().train(mode)

    @property
    def backbone(self) -> nn.Module:
        return self.network.encoder.pyramid.get_submodule("bottom_up")

    def load_decoders(self, source: object) -> list[nn.Parameter]:
        return []  # of a Mask2Former, only the backbone is of use here

    def get_extra_state(self) -> Tensor:
        return torch.tensor(list(json.dumps(sorted(self.seen_classes)).encode()), dtype=torch.uint8)

    def set_extra_state(self, state: Tensor) -> None:
        self.seen_classes |= set(json.loads(bytes(state.tolist())))

    @property
    def device(self) -> torch.device:
        return self.segmenter.device

    def forward(self, episodes: list[dict[str, Any]]) -> dict[str, Tensor] | list[list[Result]]:
        """episodes: as `TrainingMapper` and `TrialMapper` make them."""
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

    @torch.no_grad()
    def _segment(self, episode: dict[str, Any]) -> list[Result]:
        segmenter, frames = self.segmenter, episode["frames"]
        oracle = self.oracle if "truth" in episode else "none"
        with autocast(self.device, self.precision):
            ways = segmenter.describe(episode["ways"], self.cache)
            if oracle == "mask":
                return match_true_masks(segmenter, frames, ways, episode["truth"])
            known = true_scores(episode["truth"]) if oracle == "motion" else None
            cache = episode.get("cache", self.cache)
            return segmenter(frames, ways, episode["size"], cache, episode.get("key"), known)


class _OpenFPN(FPN):
    """Also returns its backbone's map at stride 16."""

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        stages: dict[str, Tensor] = {}
        with self.bottom_up.register_forward_hook(lambda *call: stages.update(call[-1])):
            return super().forward(images) | {"res4": stages["res4"]}


def _forget_features(model: DMA, _: object) -> None:
    model.cache.clear()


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
    shapes = backbone.output_shape()
    pyramid = (_OpenFPN if model.SIGNATURES else FPN)(backbone, [*shapes], dim, cfg.MODEL.FPN.NORM)
    return MotionAppearanceNetwork(
        encoder=ClipEncoder(
            normalizer=Normalizer(cfg.MODEL.PIXEL_MEAN, cfg.MODEL.PIXEL_STD),
            pyramid=speed_up_convolutions(pyramid),
            motion_extractor=extractor,
            temporal=is_temporal(cfg),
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
            signatures=Signatures(shapes["res4"].channels) if model.SIGNATURES else None,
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
            aligned=moves and departures.aligned_score,
            paths=moves and departures.mask_paths,
            signatures=model.SIGNATURES,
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
        mistake=loss.MISTAKE_COST,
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
        draw_all=model.CHOOSE_MOVERS,
    )
