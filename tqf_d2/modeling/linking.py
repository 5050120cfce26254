"""Hungarian linking of each frame's object tokens into trajectories."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torch.nn import functional as F

REACH = 0.25  # of the frame's shorter side: a miss by this much halves the reward for position
POSITION_WEIGHT = 3.0
VELOCITY_MEMORY = 0.5
# An object that has been seen for longer than any training clip is known by its mean looks.
SETTLING_FRAMES, SETTLED_FRAMES = 8, 24
SETTLED_WEIGHT = 8.0
LIKENESS = 0.6  # the cosine below which its looks count against a match


@dataclass(frozen=True)
class Objects:
    """What is kept of each frame. After `reorder`, index n is one object throughout."""

    tokens: Tensor  # O': [S, T, N, C]
    identities: Tensor  # O: [S, T, N, C], by which tokens are linked
    mask_embeddings: Tensor  # [S, T, N, C]
    boxes: Tensor  # [S, T, N, 4]
    confidence: Tensor  # [S, T, N], from 0 to 1

    @staticmethod
    def join(parts: list["Objects"]) -> "Objects":
        """Concatenate in time."""
        fields = zip(*(vars(part).values() for part in parts), strict=True)
        return Objects(*(torch.cat(field, 1) for field in fields))

    def reorder(self, order: Tensor) -> "Objects":
        sentence = torch.arange(order.shape[0], device=order.device)[:, None, None]
        frame = torch.arange(order.shape[1], device=order.device)[:, None]
        return Objects(*(field[sentence, frame, order] for field in vars(self).values()))


@torch.no_grad()
def link(objects: Objects, times: Tensor, predictive: bool) -> Tensor:
    """[S, T, N]: which of a frame's tokens continues each trajectory.

    The paper matches neighbouring frames by embedding. Predictive linking also expects an object
    to keep its velocity, which tells look-alikes apart as they cross, and remembers one that is
    out of sight.
    """
    identities, centroids, confidence, steps = (
        tensor.float().nan_to_num().cpu().numpy()
        for tensor in (
            F.normalize(objects.identities, dim=-1),
            objects.boxes[..., :2],
            objects.confidence[..., None],
            times.diff().clamp(min=1e-6),
        )
    )
    sentences, frames, count, _ = identities.shape
    sentence = np.arange(sentences)[:, None]
    order = np.tile(np.arange(count), (sentences, frames, 1))
    identity, position, known = identities[:, 0], centroids[:, 0], confidence[:, 0]
    velocity, moving = np.zeros_like(position), np.zeros_like(known)
    age = known.copy()  # the frames on which it was seen
    for t in range(1, frames):
        reward = identity @ identities[:, t].swapaxes(1, 2)
        if predictive:
            position = position + velocity * steps[t - 1]
            miss = np.square(position[:, :, None] - centroids[:, t, None]).sum(-1)
            settled = (age - SETTLING_FRAMES).clip(0, SETTLED_FRAMES)
            reward += SETTLED_WEIGHT * settled / SETTLED_FRAMES * (reward - LIKENESS)
            reward += 1 + POSITION_WEIGHT / (1 + miss / REACH**2)
            # Real objects choose first; spare tokens share out what is left.
            reward *= known * confidence[:, t].swapaxes(1, 2) + 0.01
        order[:, t] = [linear_sum_assignment(pairs, maximize=True)[1] for pairs in reward]

        matched = sentence, t, order[:, t]
        if not predictive:
            identity = identities[matched]
            continue
        seen = confidence[matched]
        trust = seen / np.maximum(np.maximum(known, seen), 1e-6)
        surprise = trust * (centroids[matched] - position)
        velocity += known * (1 - VELOCITY_MEMORY * moving) * surprise / steps[t - 1]
        position += surprise
        identity = identity + trust / (1 + settled) * (identities[matched] - identity)
        age += seen
        moving, known = np.maximum(moving, known * seen), np.maximum(known, seen)
    return torch.from_numpy(order).to(times.device)
