"""Points, tracks and objects through time, on motion that is known exactly."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import torch

from tqf_d2.modeling.geometry import motion_cues
from tqf_d2.modeling.linking import Objects, link
from tqf_d2.modeling.tracker import GridTracker, lucas_kanade
from tqf_d2.modeling.tracks import TrackGrid, TrackSelector


def panning(frames, step):
    texture = np.random.default_rng(0).integers(256, size=(30, 40, 3), dtype=np.uint8)
    texture = cv2.resize(texture, (240, 180), interpolation=cv2.INTER_CUBIC)
    views = [np.roll(texture, (t * step[1], t * step[0]), (0, 1))[:96, :128] for t in range(frames)]
    return torch.from_numpy(np.stack(views)).permute(0, 3, 1, 2)


def test_points_follow_the_picture():
    tracks = GridTracker(lucas_kanade, 8)(panning(6, (3, -2)))
    expected = tracks.points[:, :1] + torch.arange(6)[:, None] * torch.tensor([3, -2])
    errors = (tracks.points - expected).norm(dim=-1)[tracks.visible]
    assert tracks.visible.float().mean() > 0.8
    assert errors.quantile(0.9) < 0.3


def test_most_covered_points_are_lost_and_stay_put():
    frames = panning(4, (0, 0))
    frames[2:, :, :, :64] = 0
    tracks = GridTracker(lucas_kanade, 8)(frames)
    covered = tracks.points[:, 0, 0] < 56
    assert tracks.visible[:, :2].all()
    assert tracks.visible[covered, 2:].float().mean() < 0.2  # a few jump to a similar patch
    lost = ~tracks.visible[:, 2]
    assert torch.equal(tracks.points[lost, 3], tracks.points[lost, 1])


@pytest.mark.parametrize("count", [2, 9])
def test_a_sentence_takes_the_tracks_that_start_most_like_it(count):
    torch.manual_seed(0)
    grid = TrackGrid(torch.rand(5, 4, 2), torch.ones(5, 4, dtype=torch.bool), torch.randn(5, 4, 8))
    text = SimpleNamespace(appearance=torch.randn(1, 8))
    selector = TrackSelector(dim=8, count=count, with_motion=False)
    order = (grid.features[:, 0] @ selector.text_projection(text.appearance[0])).argsort()
    tracks = selector(grid, text, torch.linspace(0, 1, 4))
    assert torch.equal(tracks.embeddings[0], grid.features[order.flip(0)[:count]])


def linked_paths(paths, confidence, predictive=True):
    """Shuffle each frame's identical-looking tokens, link them, and return their positions."""
    frames, count = paths.shape[:2]
    tokens = torch.ones(1, frames, count, 4)
    objects = Objects(tokens, tokens, tokens, torch.cat([paths, paths], -1)[None], confidence[None])
    shuffle = torch.rand(1, frames, count).argsort()
    shuffle[:, 0] = torch.arange(count)
    objects = objects.reorder(shuffle)
    order = link(objects, torch.linspace(0, 1, frames), predictive)
    assert (order.sort().values == torch.arange(count)).all()
    return objects.reorder(order).boxes[0, ..., :2]


@pytest.mark.parametrize("frames", [6, 10, 40])
def test_twins_keep_their_identity_as_they_cross(frames):
    torch.manual_seed(frames)
    x = torch.linspace(0.2, 1.0, frames)
    paths = torch.stack(
        [torch.stack([x, 0 * x + 0.5], 1), torch.stack([x.flip(0), 0 * x + 0.52], 1)], 1
    )
    assert torch.equal(linked_paths(paths, torch.ones(frames, 2)), paths)


def test_a_hidden_object_is_picked_up_where_it_was_heading():
    torch.manual_seed(0)
    paths, confidence = torch.rand(10, 4, 2), torch.zeros(10, 4)
    paths[:, 0] = torch.linspace(0, 1, 10)[:, None]
    paths[:, 1] = torch.tensor([0.35, 0.25])  # waits near where the first disappears
    confidence[:, :2] = 1
    confidence[4:7, 0], paths[4:7, 0] = 0, 0
    assert torch.equal(linked_paths(paths, confidence)[7:, :2], paths[7:, :2])


def test_motion_cues_mean_the_same_at_any_frame_rate():
    def cues(frames, sense=1):
        times = torch.linspace(0, 1, frames)
        angles = sense * 3 * times
        path = 0.2 * torch.stack([angles.cos(), angles.sin(), times], 1)
        return motion_cues(path, torch.ones(frames), times)[frames // 2]

    torch.testing.assert_close(cues(9), cues(201), atol=0.15, rtol=0)
    turning = 6
    assert cues(9)[turning] > 0 > cues(9, sense=-1)[turning]
