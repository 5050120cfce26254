"""The training objective, eq. 16 and 17. O: annotated objects, P: sampled points."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

from vos_d2.modeling.layers import sample_points
from vos_d2.modeling.losses import SetLoss, scattered_points

from .encoder import pad_frames
from .frame_decoder import FramePrediction
from .head import Candidates
from .tracker import PointTracks

EARLY_LAYER_THINNING = 4  # the decoder's earlier masks only steer attention, so need fewer points


@dataclass(frozen=True)
class Targets:
    masks: Tensor  # [O, T, height, width] bool: every annotated object, at the frames' size
    referred: Tensor  # [S, O] bool


@dataclass(frozen=True)
class Outputs:
    """What the losses need of one clip's forward pass."""

    pixels: Tensor  # [T, C, h, w]
    frames: list[FramePrediction]
    frame_references: Tensor | None  # [S, T, N]: if the token is an object, is it referred to?
    point_tracks: PointTracks
    track_similarity: Tensor  # [S, G]
    trajectory_tokens: Tensor  # [S, N, T, C]
    candidates: Candidates


def consistency_loss(tokens: Tensor) -> Tensor:
    """Eq. 16 on linked tokens [..., T, C]; zero for a single frame."""
    change = 1 - F.cosine_similarity(tokens[..., :-1, :], tokens[..., 1:, :], dim=-1)
    return change.sum() / max(change.numel(), 1)


def reference_loss(logits: Tensor, pairs: Tensor, referred: Tensor) -> Tensor:
    """Of the tokens matched to objects [T, S, N, O], which are referred to?

    Unlike the video loss, this teaches the words before linking works.
    """
    labels = (pairs & referred[:, None]).any(-1).float()
    losses = F.binary_cross_entropy_with_logits(logits.transpose(0, 1), labels, reduction="none")
    return (losses * pairs.any(-1)).sum() / (len(pairs) * referred.sum(-1).clamp(min=1).sum())


def track_loss(similarity: Tensor, tracks: PointTracks, targets: Targets) -> Tensor:
    """Choosing tracks has no gradient, so teach the similarity to peak on the referred objects."""
    height, width = targets.masks.shape[-2:]
    x, y = tracks.points[torch.arange(len(tracks.start)), tracks.start].long().T
    on_object = targets.masks[:, tracks.start, y.clamp(max=height - 1), x.clamp(max=width - 1)]
    on_target = (targets.referred[..., None] & on_object).any(1)
    return F.cross_entropy(similarity, on_target / on_target.sum(-1, keepdim=True).clamp(min=1))


@dataclass(frozen=True)
class Criterion:
    set_loss: SetLoss
    points: int
    video_weight: float
    frame_weight: float
    consistency_weight: float
    track_weight: float
    all_objects: bool

    def __call__(self, outputs: Outputs, targets: Targets) -> dict[str, Tensor]:
        with torch.autocast(outputs.pixels.device.type, enabled=False):
            return self._losses(outputs, targets)

    def _losses(self, outputs: Outputs, targets: Targets) -> dict[str, Tensor]:
        visible = targets.masks.flatten(2).any(-1).T  # [T, O]
        wanted = visible[:, None] & (targets.referred | self.all_objects)
        fine = _sample(outputs.pixels, targets.masks, self.points)
        coarse = _sample(outputs.pixels, targets.masks, self.points // EARLY_LAYER_THINNING)

        layers = []
        for layer in outputs.frames:
            pixels, truth = fine if layer is outputs.frames[-1] else coarse
            masks = layer.mask_embeddings.float().transpose(0, 1).flatten(1, 2) @ pixels
            layer_losses, pairs = self.set_loss(
                layer.logits.float().transpose(0, 1), masks, truth, wanted
            )
            layers.append(layer_losses)

        # For the video loss, the whole clip is one image.
        (pixels, truth), candidates = fine, outputs.candidates
        masks = candidates.mask_embeddings.float().flatten(0, 1).transpose(0, 1) @ pixels
        masks, truth = (x.transpose(0, 1).flatten(1)[None] for x in (masks, truth))
        wanted = targets.referred & visible.any(0)
        video, _ = self.set_loss(candidates.logits.float()[None], masks, truth, wanted[None])

        losses = {}
        for name in video:
            frame_loss = torch.stack([layer[name] for layer in layers]).mean()
            losses[f"loss_frame_{name}"] = self.frame_weight * frame_loss
            losses[f"loss_video_{name}"] = self.video_weight * video[name]
        if outputs.frame_references is not None:
            reference = reference_loss(outputs.frame_references.float(), pairs, targets.referred)
            losses["loss_frame_reference"] = (
                self.frame_weight * self.set_loss.class_weight * reference
            )
        consistency = consistency_loss(outputs.trajectory_tokens.float())
        tracks = track_loss(outputs.track_similarity.float(), outputs.point_tracks, targets)
        losses["loss_consistency"] = self.consistency_weight * consistency
        losses["loss_tracks"] = self.track_weight * tracks
        return losses


def _sample(pixels: Tensor, masks: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Features [T, C, P] and truth [T, O, P] at random points, which a frame's masks all share."""
    masks = pad_frames(masks).transpose(0, 1)
    points = scattered_points(len(masks), masks.shape[2:], count, masks.device)
    return sample_points(pixels, points), sample_points(masks, points, "nearest")
