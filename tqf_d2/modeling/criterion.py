"""The training objective, eq. 16 and 17. O: annotated objects, P: sampled points."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn import functional as F

from vos_d2.modeling.frames import pad_frames
from vos_d2.modeling.layers import sample_points
from vos_d2.modeling.losses import SetLoss, scattered_points

from .frame_decoder import FramePrediction
from .head import Candidates
from .tracker import PointTracks

EARLY_LAYER_THINNING = 4  # the decoder's earlier masks only steer attention, so need fewer points


@dataclass(frozen=True)
class Targets:
    labelled: Tensor  # [L]: the clip's frames that have labels
    masks: Tensor  # [O, L, height, width] bool: every annotated object, at the frames' size
    referred: Tensor  # [S, O] bool


@dataclass(frozen=True)
class Outputs:
    """What the losses need of one clip's forward pass."""

    pixels: Tensor  # [T, C, h, w]
    frames: list[FramePrediction]
    frame_references: Tensor | None  # [S, T, N]: if the token is an object, is it referred to?
    point_tracks: PointTracks | None
    track_similarity: Tensor | None  # [S, G]
    trajectory_tokens: Tensor  # [S, N, T, C]
    candidates: Candidates

    def on(self, frames: Tensor) -> "Outputs":
        """With the masks and their logits cut down to some frames."""
        if len(frames) == len(self.pixels):
            return self
        references, embeddings = self.frame_references, self.candidates.mask_embeddings
        return replace(
            self,
            pixels=self.pixels[frames],
            frames=[
                FramePrediction(p.logits[:, frames], p.mask_embeddings[:, frames])
                for p in self.frames
            ],
            frame_references=None if references is None else references[:, frames],
            candidates=replace(self.candidates, mask_embeddings=embeddings[:, :, frames]),
        )


@dataclass(frozen=True)
class Samples:
    """A clip at random points, which all the masks of a frame share."""

    pixels: Tensor  # [T, C, P]
    truth: Tensor  # [T, O, P]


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
    first = targets.labelled[0]
    x, y = tracks.points[:, first].long().T
    on_object = targets.masks[:, 0, y.clamp(0, height - 1), x.clamp(0, width - 1)]
    on_target = (targets.referred[..., None] & on_object).any(1) & tracks.visible[:, first]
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
        outputs = outputs.on(targets.labelled)
        with torch.autocast(outputs.pixels.device.type, enabled=False):
            fine = _sample(outputs.pixels, targets.masks, self.points)
            coarse = _sample(outputs.pixels, targets.masks, self.points // EARLY_LAYER_THINNING)
            frame = self._frame_losses(outputs, targets, fine, coarse)
            video = self._video_losses(outputs.candidates, targets, fine)
            consistency = consistency_loss(outputs.trajectory_tokens.float())
        losses = {
            **{f"loss_video_{name}": self.video_weight * loss for name, loss in video.items()},
            **{f"loss_frame_{name}": self.frame_weight * loss for name, loss in frame.items()},
            "loss_consistency": self.consistency_weight * consistency,
        }
        if outputs.point_tracks and outputs.track_similarity is not None:
            tracks = track_loss(outputs.track_similarity.float(), outputs.point_tracks, targets)
            losses["loss_tracks"] = self.track_weight * tracks
        return losses

    def _frame_losses(
        self, outputs: Outputs, targets: Targets, fine: Samples, coarse: Samples
    ) -> dict[str, Tensor]:
        """The mean over the decoder's layers, with each frame matched on its own."""
        visible = targets.masks.flatten(2).any(-1).T
        wanted = visible[:, None] & (targets.referred | self.all_objects)
        layers = []
        for layer in outputs.frames:
            samples = fine if layer is outputs.frames[-1] else coarse
            logits = layer.logits.float().transpose(0, 1)
            masks = layer.mask_embeddings.float().transpose(0, 1).flatten(1, 2) @ samples.pixels
            losses, pairs = self.set_loss(logits, masks, samples.truth, wanted)
            layers.append(losses)
        losses = {name: torch.stack([each[name] for each in layers]).mean() for name in losses}
        if outputs.frame_references is not None:
            reference = reference_loss(outputs.frame_references.float(), pairs, targets.referred)
            losses["reference"] = self.set_loss.class_weight * reference
        return losses

    def _video_losses(
        self, candidates: Candidates, targets: Targets, samples: Samples
    ) -> dict[str, Tensor]:
        """The whole clip is matched as one image."""
        masks = candidates.mask_embeddings.float().flatten(0, 1).transpose(0, 1) @ samples.pixels
        masks, truth = (x.transpose(0, 1).flatten(1)[None] for x in (masks, samples.truth))
        wanted = targets.referred & targets.masks.flatten(1).any(1)
        return self.set_loss(candidates.logits.float()[None], masks, truth, wanted[None])[0]


def _sample(pixels: Tensor, masks: Tensor, count: int) -> Samples:
    masks = pad_frames(masks).transpose(0, 1)
    points = scattered_points(len(masks), masks.shape[2:], count, masks.device)
    return Samples(sample_points(pixels, points), sample_points(masks, points, "nearest"))
