"""DMA's modules against the paper's equations, written out with loops or PyTorch's own layers."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional as F

from move_d2.modeling.convolutions import ResidualBlock
from move_d2.modeling.courses import COURSE_STEPS, mask_path
from move_d2.modeling.criterion import mask_losses
from move_d2.modeling.encoder import ClipFeatures, differences
from move_d2.modeling.inference import Segmenter
from move_d2.modeling.mask_decoder import MotionAgreement
from move_d2.modeling.matching import MatchingScore
from move_d2.modeling.prototypes import PrototypeExtractor, mask_pool
from vos_d2.data.masks import MaskSequence
from vos_d2.modeling.painting import Painter

V, R, T, C, M = 2, 3, 4, 8, 6


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


@pytest.fixture
def clips(seeded):
    times = torch.linspace(0, 1, T).expand(V, T)
    return ClipFeatures([torch.randn(V, T, 8, 12, C)], torch.randn(V, T, 4, 6, M), times)


def extractor(**changes):
    sizes = {"dim": C, "motion_dim": M, "heads": 2, "count": 3, "layers": 2}
    switches = {"use_motion": True, "use_appearance": True, "masked_motion": True}
    return PrototypeExtractor(**sizes, **switches | changes)


def assert_close(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=1e-4, atol=1e-4)


def test_mask_pooling_eq_2():
    maps, masks = torch.randn(V, T, 5, 7, C), torch.rand(V, R, T, 5, 7) < 0.4
    masks[0, 0, 0] = False
    pooled = mask_pool(maps, masks.float())
    for v, r, t in np.ndindex(V, R, T):
        assert_close(pooled[v, r, t], maps[v, t][masks[v, r, t]].mean(0).nan_to_num())


def test_differences_eq_3():
    maps = torch.randn(V, T, 2, 3, C)
    for t in range(T):
        assert_close(differences(maps)[:, t], maps[:, min(t + 1, T - 1)] - maps[:, t])


def test_a_block_is_two_3d_convolutions():
    block, maps = ResidualBlock(C, frames=3), torch.randn(V, T, 5, 7, C)
    video = maps.permute(0, 4, 1, 2, 3)
    inner = F.conv3d(video, block.space.weight[:, :, None], block.space.bias, padding=(0, 1, 1))
    inner = F.conv3d(inner.relu(), block.time.weight[..., None], block.time.bias, padding=(1, 0, 0))
    assert_close(block(maps), (video + inner).permute(0, 2, 3, 4, 1))


def test_the_paper_pools_motion_over_the_frame_and_we_under_the_mask(clips):
    masks = torch.zeros(V, 1, T, 8, 12)
    masks[..., 2:4, 6:10] = 1
    paper, ours = (extractor(masked_motion=on)(clips, masks).motion[:, 0] for on in (False, True))
    assert_close(paper, clips.motion.mean((1, 2, 3)))
    assert_close(ours, clips.motion[:, :, 1:2, 3:5].mean((1, 2, 3)))


def test_the_papers_matching_score_is_the_cosine_of_the_cls_tokens_eq_6(clips):
    regions = extractor()(clips, torch.rand(V, R, T, 8, 12))
    first, second = (regions.map(lambda part, v=v: part[v]) for v in range(V))
    score = MatchingScore(aligned=False, paths=False)
    cosine = nn.CosineSimilarity(-1)(first.cls, second.cls)
    assert_close(score(first, second), 10 * (cosine - score.thresholds))


def test_prototypes_know_the_order_of_frames(clips):
    masks, module = torch.rand(V, R, T, 8, 12), extractor()
    backwards = ClipFeatures([clips.levels[0].flip(1)], clips.motion.flip(1), clips.times)
    assert (module(clips, masks).cls - module(backwards, masks.flip(2)).cls).abs().max() > 0.01


def test_motion_agreement_modulates_the_map_by_the_support(clips):
    module, course = MotionAgreement(M, C), torch.randn(V, R, COURSE_STEPS, M)
    actual = module(clips.motion, clips.times, course)
    for v, way, t in np.ndindex(V, R, T):
        parts = clips.motion[v, t], course[v, way, 5 * t], course[v, way].mean(0)
        motion, now, overall = (F.layer_norm(part, [M]) for part in parts)
        assert_close(actual[v, way, t], module.mix(torch.cat([motion * now, motion * overall], -1)))


def test_a_masks_path_ignores_place_size_and_frame_count_but_not_direction():
    def path(frames, top, side, step):
        masks = torch.zeros(1, 1, frames, 60, 90)
        for t in range(frames):
            left = 40 + step * t
            masks[0, 0, t, top : top + side, left : left + side] = 1
        return mask_path(masks, torch.linspace(0, 1, frames)[None])

    right = path(13, 5, 8, 2)
    assert_close(path(13, 30, 16, 2), right)
    assert (path(25, 5, 8, 1) - right).abs().max() < 0.1
    assert_close(path(13, 5, 8, -2), -right)


def test_mask_losses():
    logits, truth = torch.randn(R, 1, T, 3, 4), torch.rand(R, 1, T, 10, 15) < 0.5
    cross_entropy, iou = mask_losses(logits, truth)
    for r in range(R):
        masks = F.interpolate(logits[r], (12, 16), mode="bilinear")[..., :10, :15].sigmoid()
        true = truth[r].float()
        assert_close(cross_entropy[r, 0], F.binary_cross_entropy(masks, true))
        assert_close(iou[r, 0], 1 - (masks * true).sum() / (masks + true - masks * true).sum())


@pytest.mark.parametrize("exclusive", [False, True])
def test_only_matching_ways_are_painted_and_the_surer_one_may_take_an_overlap(exclusive):
    logits = torch.full((3, 8, 8), 9.0)
    logits[1, :, 4:] = -9
    segmenter, scores = Segmenter(None, 0.5, 0, 0, True, exclusive), torch.tensor([0.7, 0.9, 0.2])
    [codes] = segmenter.paint(logits[:, None], scores, Painter((32, 32), (32, 32)))
    weaker, surer, absent = MaskSequence(codes, (32, 32))
    assert surer[:, :15].all() and weaker[:, 17:].all()
    assert (weaker ^ surer if exclusive else weaker).all()
    assert not absent.any()
