"""The prediction head (section 3.4). K: candidates for what a sentence refers to."""

import math
from dataclasses import dataclass

from torch import Tensor, nn

from vos_d2.modeling.layers import mlp

from .inter_frame import Trajectories

HIDDEN_BELOW = 0.3  # of a trajectory's best confidence


@dataclass(frozen=True)
class Candidates:
    logits: Tensor  # [S, K]: does the sentence refer to it?
    mask_embeddings: Tensor  # [S, K, T, C]
    identities: Tensor  # [S, K, C]: by which it is known again in a later window
    presence: Tensor  # [S, K]: the share of the frames on which it is an object


class VideoTokenHead(nn.Module):
    """The paper's head: each video token is a candidate, with one embedding for all frames."""

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.class_embed = nn.Linear(dim, 1)
        self.mask_embed = nn.Linear(dim, dim)

    def forward(self, trajectories: Trajectories) -> Candidates:
        tokens, frames = trajectories.video_tokens, trajectories.tokens.shape[2]
        embeddings = self.mask_embed(tokens)[:, :, None].expand(-1, -1, frames, -1)
        logits = self.class_embed(tokens)[..., 0]
        return Candidates(logits, embeddings, embeddings[:, :, 0], logits.sigmoid())


class TrajectoryHead(nn.Module):
    """Each trajectory is a candidate, as good as the video token that wants it most."""

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.summary = mlp(dim, 2 * dim, dim)
        self.wish = nn.Linear(dim, dim)
        self.class_embed = nn.Linear(dim, 1)
        self.mask_embed = mlp(dim, dim, start_at_zero=True)

    def forward(self, trajectories: Trajectories) -> Candidates:
        tokens = trajectories.video_tokens
        summaries = self.summary(trajectories.tokens.mean(2))
        votes = self.wish(tokens) @ summaries.mT / math.sqrt(tokens.shape[-1])
        logits = (votes + self.class_embed(tokens)).logsumexp(1) - math.log(tokens.shape[1])
        embeddings = trajectories.mask_embeddings + self.mask_embed(trajectories.tokens)
        confidence = trajectories.confidence
        if not self.training:  # while an object is hidden, its trajectory holds a spare token
            best = confidence.amax(2, keepdim=True)
            embeddings = embeddings * (confidence >= HIDDEN_BELOW * best)[..., None]
            # One that is never an object must rank below a real one that the words fit badly.
            logits = logits + (2 * best[..., 0]).clamp(1e-6, 1).log()
        identities = (trajectories.identities * confidence[..., None]).mean(2)
        return Candidates(logits, embeddings, identities, confidence.mean(2))
