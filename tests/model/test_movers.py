"""Signatures of frozen features, and the choice among a clip's objects."""

import numpy as np
import pytest
import torch
from scipy.ndimage import distance_transform_edt

from move_d2.modeling.movers import split_movers, territory
from move_d2.modeling.signatures import TREND_WEIGHT, Signatures
from move_d2.trainer import DMATrainer
from vos_d2.modeling.cache import FeatureCache


@pytest.mark.parametrize("seed", range(3))
def test_a_signature_is_the_centred_mean_and_a_fitted_slope(seed):
    rng = np.random.default_rng(seed)
    pooled, times, centre = rng.normal(size=(6, 5)), np.sort(rng.random(6)), rng.normal(size=5)
    areas = rng.permutation([9.0, 3, 20, 5, 0, 0])
    signatures = Signatures(5).eval()
    signatures.centre.copy_(torch.tensor(centre))
    given = pooled[None, None], times[None], areas[None, None]
    pose, trend = signatures(*(torch.tensor(x).float() for x in given))[0, 0].chunk(2)

    mean = pooled[areas > 0].mean(0) - centre
    slope = np.polyfit(times[areas > 0], pooled[areas > 0], 1)[0]
    assert np.allclose(pose, mean / np.linalg.norm(mean), atol=1e-4)
    assert np.allclose(trend, TREND_WEIGHT**0.5 * slope / np.linalg.norm([mean, slope]), atol=1e-4)


def test_the_centre_follows_training_regions_and_ignores_empty_ones():
    signatures, pooled = Signatures(2), torch.tensor([3.0, 0]).view(1, 2, 1, 1).expand(1, 2, 4, 2)
    times, areas = torch.linspace(0, 1, 4)[None], (pooled[..., 0] > 0).float()
    for _ in range(600):
        found = signatures(pooled, times, areas)
    assert torch.allclose(signatures.centre, torch.tensor(3.0), atol=0.01)
    assert not found[0, 1].any()


def blobs(*boxes):
    masks = np.zeros((len(boxes), 2, 24, 32), bool)
    for mask, (top, left, side) in zip(masks, boxes, strict=True):
        mask[:, top : top + side, left : left + side] = True
    return masks


def test_a_fragment_is_no_mover_and_goes_to_the_nearest_one():
    left, right, hand = masks = blobs((4, 2, 8), (8, 22, 8), (16, 4, 2))
    _, *movers = split_movers(masks.any(0), np.ones((2, 24, 32, 1)), least_share=0.15)
    assert np.array_equal(movers, [left, right])
    kept = territory(left, right)
    lead = distance_transform_edt(~right[0]) - distance_transform_edt(~left[0])
    assert kept[hand].all() and np.array_equal(kept[0][abs(lead) > 1], lead[abs(lead) > 1] > 0)
    assert territory(left, np.zeros_like(left)).all()


def test_a_mover_that_vanishes_does_not_jump_to_another():
    left, right = masks = blobs((4, 2, 8), (8, 22, 8))
    left[1] = False
    _, *movers = split_movers(masks.any(0), np.ones((2, 24, 32, 1)))
    assert np.array_equal(movers, [left, right])


def test_each_way_keeps_only_the_mover_that_suits_it():
    settings = "MODEL.DMA.SIGNATURES True MODEL.DMA.CHOOSE_MOVERS True MODEL.DEVICE cpu"
    switches = [f"MODEL.DMA.DEPARTURES.{name} False" for name in ("ALIGNED_SCORE", "MASK_PATHS")]
    cfg = DMATrainer.load_config("dma_tiny", " ".join([settings, *switches]).split())
    torch.manual_seed(0)
    segmenter = DMATrainer.build_model(cfg).eval().segmenter
    network, objects = segmenter.network, torch.from_numpy(blobs((4, 2, 8), (8, 22, 8))[:, :1])
    frames = torch.randint(256, (1, 3, 96, 128), dtype=torch.uint8).expand(12, -1, -1, -1)
    both = 10.0 * objects.any(0) - 5
    network.proposal_generator.register_forward_hook(lambda *call: both.expand_as(call[-1]))
    network.mask_decoder.register_forward_hook(lambda *call: both.expand_as(call[-1]))
    with torch.no_grad():
        clips = list(segmenter.clips(frames, FeatureCache(0), None))
        regions = objects.flip(0).expand(1, 2, 6, -1, -1).float()
        masks, _ = segmenter.look(clips, network.prototypes(clips[0].query.clips, regions))
    assert torch.equal(masks > 0, objects.flip(0).expand_as(masks))
