"""The meta-architecture: Detectron2's view of the network."""

from typing import Any

import torch
from detectron2.config import CfgNode, configurable
from detectron2.modeling import META_ARCH_REGISTRY
from torch import Tensor, nn
from transformers import AutoModel

from vos_d2.config import switches
from vos_d2.modeling.backbones import build_pretrained_backbone, is_temporal
from vos_d2.modeling.frames import Normalizer
from vos_d2.modeling.hub import from_hub
from vos_d2.modeling.losses import SetLoss
from vos_d2.modeling.precision import autocast
from vos_d2.weights.mask2former import Pretrained
from vos_d2.weights.names import load_exactly

from .assembly import Sizes, build_network
from .criterion import Criterion, Targets
from .departures import Departures, Parts
from .inference import RankedResult, Request, Segmenter
from .network import TripleQueryFormer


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
        segmenter: Segmenter,
        precision: str,
    ) -> None:
        super().__init__()
        self.network = network
        self.criterion = criterion
        self.segmenter = segmenter
        self.precision = precision

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        model, loss = cfg.MODEL.TQF, cfg.MODEL.TQF.LOSS
        departures, parts = switches(Departures, model.DEPARTURES), switches(Parts, model.PARTS)
        return {
            "network": _build_network(cfg, departures, parts),
            "criterion": Criterion(
                set_loss=SetLoss(loss.CLASS_WEIGHT, loss.MASK_WEIGHT, loss.DICE_WEIGHT),
                points=loss.POINTS,
                video_weight=loss.VIDEO_WEIGHT,
                frame_weight=loss.FRAME_WEIGHT,
                consistency_weight=loss.CONSISTENCY_WEIGHT,
                track_weight=loss.TRACK_WEIGHT,
                all_objects=departures.all_objects,
            ),
            "precision": cfg.TEST.PRECISION,
            "segmenter": Segmenter(
                threshold=model.TEST.THRESHOLD,
                window=model.TEST.WINDOW,
                frames_per_pass=model.TEST.FRAMES_PER_PASS,
                temporal=is_temporal(cfg),
                sentences_per_pass=model.TEST.SENTENCES_PER_PASS,
            ),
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
        frames, times, *targets = (
            clip[key].to(self.device)
            for key in ("frames", "times", "labelled", "masks", "referred")
        )
        return self.criterion(self.network(frames, times, clip["tokens"]), Targets(*targets))

    def _segment(self, clip: dict[str, Any]) -> list[RankedResult]:
        options = {key: clip[key] for key in ("single", "rivals", "ranked") if key in clip}
        request = Request(clip["tokens"], clip["size"], **options)
        with autocast(self.device, self.precision):
            return self.segmenter(self.network, clip["frames"], request, clip.get("cache"))

    @property
    def backbone(self) -> nn.Module:
        return self.network.encoder.backbone

    def load_decoders(self, source: Pretrained) -> list[nn.Parameter]:
        """Mask2Former's. Its first queries become ours, and its classes are of no use."""
        network, weights, name = self.network, dict(source.decoder), source.name
        initial = network.appearance_queries.initial
        weights["query_position"] = weights["query_position"][: len(initial)]
        queries = weights.pop("queries")[: len(initial)]
        loaded = load_exactly(network.encoder.pixel_decoder, source.pixel_decoder, name)
        loaded += load_exactly(network.frame_decoder, weights, name, fresh=("class_embed",))
        initial.data.copy_(queries)
        return [*loaded, initial]


def _build_network(cfg: CfgNode, departures: Departures, parts: Parts) -> TripleQueryFormer:
    model = cfg.MODEL.TQF
    backbone = build_pretrained_backbone(cfg)
    depth = {"num_hidden_layers": model.TEXT_LAYERS} if model.TEXT_LAYERS else {}
    return build_network(
        switches(Sizes, model),
        departures,
        parts,
        backbone=backbone,
        channels=[shape.channels for shape in backbone.output_shape().values()],
        normalizer=Normalizer(cfg.MODEL.PIXEL_MEAN, cfg.MODEL.PIXEL_STD),
        language_model=from_hub(AutoModel, model.TEXT_ENCODER, add_pooling_layer=False, **depth),
    )
