"""JHMDB as a few-shot dataset: its 21 actions, in four folds."""

from collections.abc import Iterable
from pathlib import Path

from vos_d2.data.jhmdb import clip_frames, clip_masks, source_of
from vos_d2.errors import UserError, map_survivably

from .records import FewShotDataset, Performance, Video

FOLDS = 4


def load_jhmdb_actions(folder: Path) -> FewShotDataset:
    paths = sorted(folder.glob("puppet_mask/*/*/puppet_mask.mat"))
    if not paths:
        raise UserError(f"There are no masks in {folder / 'puppet_mask'}. See docs/datasets.md.")
    videos = map_survivably(lambda path: _video(folder, *path.parts[-3:-1]), paths)
    return FewShotDataset(videos, action_folds({a for video in videos for a in video.actions}))


def action_folds(names: Iterable[str]) -> list[list[str]]:
    """Dealt in alphabetical order. Standing up joins sitting down, so that both are unseen."""
    actions = sorted(names)
    folds = {action: place % FOLDS for place, action in enumerate(actions)}
    if {"sit", "stand"} <= folds.keys():
        folds["stand"] = folds["sit"]
    return [[action for action in actions if folds[action] == fold] for fold in range(FOLDS)]


def _video(folder: Path, action: str, video_id: str) -> Video:
    masks = clip_masks(folder, action, video_id)
    length = masks.length()
    return Video(
        name=video_id,
        source=source_of(action, video_id),
        frames=clip_frames(folder, action, video_id, length),
        annotation=masks,
        actions={action: [Performance(0, "person", range(length))]},
    )
