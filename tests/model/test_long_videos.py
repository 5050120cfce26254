"""The parts that keep memory flat, each against a plain form of itself."""

import numpy as np
import pytest
import torch
from pycocotools import mask as coco_mask
from torch.nn import functional as F

from tqf_d2.modeling.stitching import Stitcher
from vos_d2.data.masks import MaskSequence, decode_box, encode_box, encode_mask, run_lengths
from vos_d2.modeling.cache import FeatureCache
from vos_d2.modeling.frames import cut_windows
from vos_d2.modeling.painting import Painter
from vos_d2.modeling.spill import LogitStore


def smooth_logits(seed, count=3):
    coarse = torch.randn(count, 1, 3, 4, generator=torch.Generator().manual_seed(seed))
    return 6 * F.interpolate(coarse, (16, 24), mode="bicubic")[:, 0] - 3


@pytest.mark.parametrize("seed", range(40))
def test_box_codes_are_those_of_the_whole_frame(seed):
    rng = np.random.default_rng(seed)
    (top, bottom), (left, right) = np.sort([rng.choice(5, 2, replace=False) for _ in "yx"])
    whole = np.zeros((4, 4), bool)
    whole[top:bottom, left:right] = rng.random((bottom - top, right - left)) < 0.8
    whole[top, left] = True
    code = encode_box(whole[top:bottom, left:right], (top, left), (4, 4))
    assert code == encode_mask(whole) and run_lengths(code["counts"])[1::2].sum() == whole.sum()
    box, (y, x) = decode_box(code)
    assert box.sum() == coco_mask.area(code)
    assert np.array_equal(box, whole[y : y + len(box), x : x + box.shape[1]])


@pytest.mark.parametrize("seed", range(10))
def test_painting_is_bilinear_enlargement(seed):
    logits, scale = smooth_logits(seed), 1 + seed % 3
    size = 50 * scale, 70 * scale
    enlarged = F.interpolate(logits[None], scale_factor=4 * scale, mode="bilinear")[0]
    expected = enlarged[:, : size[0], : size[1]] > 0
    painter = Painter((50, 70), size)
    assert np.array_equal(MaskSequence(painter.each(logits), size), expected)
    shares = np.asarray(MaskSequence(painter.rivals(logits, torch.ones(3)), size))
    assert np.array_equal(shares.sum(0), expected.any(0))


@pytest.mark.parametrize("seed", range(5))
def test_spilled_logits_come_back_to_a_sixteenth(seed):
    logits = smooth_logits(seed).clamp(-15, 15)
    with LogitStore() as store:
        places = store.put(logits), store.put(-logits.abs())
        back, empty = map(store.get, places)
    assert torch.equal(back > 0, logits > 0) and (empty < 0).all()
    assert (back - logits)[logits > 0].abs().max() <= 1 / 16


@pytest.mark.parametrize("length", [1, 32, 33, 48, 49, 100, 129])
def test_windows_cover_the_video_and_none_is_a_stub(length):
    frames = torch.arange(length).view(-1, 1, 1, 1)
    windows, last = zip(*cut_windows(frames, 32), strict=True)
    assert torch.equal(torch.cat(windows), frames) and last == (False,) * (len(last) - 1) + (True,)
    assert all(min(length, 9) <= len(window) <= 32 for window in windows)


@pytest.mark.parametrize(("evict", "kept"), [(True, "ac"), (False, "ab")])
def test_the_cache_keeps_to_its_bound(evict, kept):
    cache = FeatureCache(1, evict)
    for key in "abac":
        cache.get(key, lambda: [torch.zeros(2**17)])
    assert "".join(key for key in "abc" if cache.get(key, lambda: None) is not None) == kept


def test_twins_are_followed_by_overlap_and_a_lost_object_by_its_looks():
    stitcher, looks, places = Stitcher(), np.eye(2)[[0, 0, 1]], np.eye(3, dtype=bool)

    def add(order, shift=0):
        masks = np.roll(places, shift, 1)[order]
        ends = np.stack([masks, masks])
        return stitcher.add(np.zeros(len(order)), looks[order], np.ones(len(order)), ends)

    first = add([0, 1, 2])
    assert list(map(id, add([1, 0]))) == [id(first[1]), id(first[0])]
    assert add([2, 0, 1])[0] is first[2]
