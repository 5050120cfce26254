from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import torch

from tqf_d2.data.mapper import ClipMapper
from tqf_d2.data.mevis import load_mevis
from tqf_d2.trainer import TQFTrainer
from vos_d2.data.augmentation import ClipAugmentation, sample_frames
from vos_d2.engine.loader import TrainLoader


@pytest.mark.parametrize("seed", range(30))
def test_sampled_frames_ascend_within_their_window(seed):
    rng = np.random.default_rng(seed)
    length, count, window = rng.integers(1, 40), rng.integers(1, 9), rng.choice([0, 3, 12])
    frames = sample_frames(length, count, window, rng)
    assert frames == sorted(set(frames))
    assert len(frames) == min(count, length)
    assert frames[0] >= 0
    assert frames[-1] < length
    assert frames[-1] - frames[0] < (max(window, count) if window else length)


@pytest.mark.parametrize("seed", range(10))
def test_augmentation_treats_all_frames_and_masks_alike(seed):
    rng = np.random.default_rng(seed)
    masks = np.zeros((1, 3, 60, 80), bool)
    top, left = rng.integers(0, 40, 2)
    masks[..., top : top + 20, left : left + 20] = True
    frames = masks[0, ..., None] * np.array([200, 60, 60], np.uint8)
    frames, masks = ClipAugmentation([48, 90], 400, 0.3, 0.2)(frames, masks, seed % 2, rng)

    assert min(frames.shape[1:3]) in (48, 90)
    assert (frames == frames[0]).all()
    assert ((frames[..., 0] > frames[..., 0].max() / 2) != masks[0]).mean() < 0.02
    rows, columns = masks[0, 0].any(1).sum(), masks[0, 0].any(0).sum()
    assert abs(rows - columns) <= 2  # still square, so not cut
    red, green, blue = np.median(frames[masks[0]], 0)
    assert red > green == blue


@pytest.mark.parametrize(
    ("sentence", "when_flipped"),
    [("star moving left", "star moving right"), ("the parrot that left the pole", None)],
)
def test_frames_flip_exactly_when_the_sentence_does(shapes_folder, sentence, when_flipped):
    still = "INPUT.SMALLEST_CROP 1 INPUT.PHOTOMETRIC 0 INPUT.FRAMES_PER_CLIP 6".split()
    mapper = ClipMapper.from_config(TQFTrainer.load_config("tqf_tiny", still))
    record = load_mevis(shapes_folder)[0]
    record["expressions"] = [replace(record["expressions"][0], text=sentence)]
    original = mapper.for_testing(record)["frames"]
    seen = set()
    for seed in range(8):
        clip = mapper.for_training(record, np.random.default_rng(seed))
        (text,) = clip["sentences"]
        assert torch.equal(clip["frames"], original if text == sentence else original.flip(-1))
        seen.add(text)
    assert seen == {sentence, when_flipped or sentence}


def test_videos_are_drawn_in_proportion_to_their_sentences(shapes_folder):
    settings = ["DATASETS.TRAIN", str(shapes_folder), "DATASETS.TEST", "()"]
    cfg = TQFTrainer.load_config("tqf_tiny", [*settings, "INPUT.SENTENCES_PER_CLIP", "1"])
    visits = [record["video_id"] for record in TQFTrainer.build_train_loader(cfg).records]
    for record in load_mevis(shapes_folder):
        assert visits.count(record["video_id"]) == len(record["expressions"])


def test_batches_depend_on_neither_workers_nor_restarts():
    def batches(workers, first):
        loader = TrainLoader("abcdef", lambda r, rng: {"record": r}, 2, workers, 0, 2 * first)
        return list(islice(loader, 6 - first))

    straight = batches(workers=0, first=0)
    assert batches(workers=2, first=4) == straight[4:]
    assert sorted(clip["record"] for batch in straight[:3] for clip in batch) == list("abcdef")
