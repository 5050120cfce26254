"""CoTracker3 (Karaev et al. 2024), the paper's tracker. Its licence is non-commercial."""

import os
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from vos_d2.errors import UserError

# Code is imported from the folder, so it is never named by a config, which a checkpoint can hold.
FOLDER_VARIABLE = "COTRACKER_HOME"
REPOSITORY, ENTRY, WEIGHTS = "facebookresearch/co-tracker", "cotracker3_online", "scaled_online.pth"


class CoTracker:
    """A `Follower`. The online model slides a window of 16 frames, so any length fits in memory."""

    @cached_property
    def predictor(self) -> Any:
        folder = os.environ.get(FOLDER_VARIABLE)
        try:
            if not folder:
                return torch.hub.load(REPOSITORY, ENTRY, trust_repo=True).eval()
            predictor = torch.hub.load(folder, ENTRY, source="local", pretrained=False)
            weights = torch.load(Path(folder, "checkpoints", WEIGHTS), "cpu", weights_only=True)
            predictor.model.load_state_dict(weights)
            return predictor.eval()
        except (OSError, RuntimeError) as error:
            raise UserError(
                f"Cannot load CoTracker3 ({error}). Without a connection, set {FOLDER_VARIABLE} to "
                f"a clone of {REPOSITORY} that holds checkpoints/{WEIGHTS}."
            ) from error

    @torch.no_grad()
    def __call__(self, frames: Tensor, grid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        predictor, length = self.predictor.to(frames.device), len(frames)
        # It counts from the first pixel's centre, and takes each point's frame first.
        queries = torch.from_numpy(np.pad(grid - 0.5, ((0, 0), (1, 0))))[None].to(frames.device)
        with torch.autocast(frames.device.type, enabled=False):
            predictor(frames[None, :1].float(), is_first_step=True, queries=queries)
            for start in range(0, max(1, length - predictor.step), predictor.step):
                window = frames[None, start : start + 2 * predictor.step]
                points, visible = predictor(window.float().contiguous())
        points, visible = (x[0, :length].transpose(0, 1).cpu().numpy() for x in (points, visible))
        points[:, 0], visible[:, 0] = grid - 0.5, True
        return points + 0.5, visible
