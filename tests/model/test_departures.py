"""The parts that the paper does not have."""

import math

import pytest
import torch

from tqf_d2.modeling.criterion import Targets, reference_loss, track_loss
from tqf_d2.modeling.geometry import measure_masks
from tqf_d2.modeling.looks import mean_beneath, outlines
from tqf_d2.modeling.tracker import PointTracks


def test_mean_beneath_a_mask_at_a_coarser_stride():
    masks = torch.zeros(2, 1, 1, 4, 6)
    masks[0, ..., :2, :3] = 1  # all of the first coarse cell, and half of the second
    maps = torch.arange(1.0, 7).view(1, 1, 2, 3)
    assert mean_beneath(masks, maps).flatten().tolist() == pytest.approx([(1 + 2 / 2) / 1.5, 0])


def test_outlines_tell_shape_but_not_place_or_size():
    y, x = torch.meshgrid(torch.arange(120), torch.arange(200), indexing="ij")
    small, large = (x - 40).abs().maximum((y - 30).abs()), (x - 130).abs().maximum((y - 70).abs())
    masks = torch.stack([small < 15, large < 35, (x - 60) ** 2 + (y - 60) ** 2 < 900])
    masks = masks[None, None].float()
    square, same_square, disc = outlines(masks, measure_masks(masks).boxes)[0, 0]
    assert (square - same_square).norm() < 0.3 * (square - disc).norm()
    assert disc.abs().max() < 0.5  # it differs from the soft disc only along the edge


def test_reference_loss_counts_only_tokens_that_are_objects():
    logits = torch.tensor([[[1.0, 50, 2]]])
    pairs = torch.tensor([[[[0, 1], [0, 0], [1, 0]]]], dtype=torch.bool)
    loss = reference_loss(logits, pairs, torch.tensor([[True, False]]))
    assert loss.item() == pytest.approx(math.log(1 + math.e) + math.log(1 + math.exp(-2)))


def test_track_loss_rewards_points_that_start_on_a_referred_object():
    masks = torch.zeros(1, 2, 4, 8, dtype=torch.bool)
    masks[0, 0, 1, 6] = masks[0, 1, 2, 1] = True  # it moves on to the first point's place
    points = torch.tensor([[1.5, 2.5], [6.5, 1.5]])[:, None].expand(2, 2, 2)
    tracks = PointTracks(points, torch.ones(2, 2, dtype=torch.bool))
    similarity = torch.tensor([[0.25, 0.75], [0.5, 0.5]]).log()
    loss = track_loss(
        similarity,
        tracks,
        Targets(torch.arange(masks.shape[1]), masks, torch.tensor([[True], [False]])),
    )
    assert loss.item() == pytest.approx(-math.log(0.75) / 2)
