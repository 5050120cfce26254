"""What reaches training, and what a test episode is."""

from collections import Counter

import numpy as np
import pytest
import torch

from move_d2.data.catalog import load_dataset
from move_d2.data.episodes import EpisodeSampler
from move_d2.data.pasting import MOST_COVERED, paste
from move_d2.data.records import FewShotDataset, Performance, Video
from move_d2.data.sampling import even_frames, move_frames
from move_d2.data.training_mapper import TrainingMapper
from move_d2.trainer import DMATrainer
from vos_d2.data.shapes.motion_classes import CLASSES


def config(folder, settings=""):
    data = ["DATASETS.TRAIN", str(folder), "DATASETS.TEST", str(folder)]
    return DMATrainer.load_config("dma_tiny", [*data, *settings.split()])


def trials(folder, settings=""):
    return DMATrainer.build_test_loader(config(folder, settings), str(folder))


@pytest.mark.parametrize("fold", range(4))
def test_no_test_class_reaches_training(fold, motions_folder, monkeypatch):
    read, clip = [], TrainingMapper._clip
    monkeypatch.setattr(
        TrainingMapper, "_clip", lambda self, video, *a: read.append(video) or clip(self, video, *a)
    )
    loader = DMATrainer.build_train_loader(config(motions_folder, f"EPISODES.TEST_FOLDS {fold}"))
    for position in range(10):
        loader.sample(position)
    held_out = {name for name, motion in CLASSES.items() if motion.fold == fold}
    offered = [video for videos in loader.records[0].videos.values() for video in videos]
    assert read and not any(held_out & video.actions.keys() for video in [*read, *offered])
    tested = trials(motions_folder, f"EPISODES.TEST_FOLDS {fold}").records
    assert {way.action for trial in tested for way in trial.episode.ways} == held_out


def test_a_query_is_never_its_own_support_and_a_third_are_drawn_for_no_way(motions_folder):
    dataset, rng = load_dataset(str(motions_folder)), np.random.default_rng(0)
    sampler = EpisodeSampler(dataset.videos, dataset.classes([0]), 2, 2, 0.3)
    episodes = [sampler(rng) for _ in range(2000)]
    for episode in episodes:
        assert len({way.action for way in episode.ways}) == 2
        for way in episode.ways:
            assert len({episode.query.source, *(shot.video.source for shot in way.shots)}) == 3
            assert all(way.action in shot.video.actions for shot in way.shots)
    outsiders = [e.action not in [way.action for way in e.ways] for e in episodes]
    assert np.mean(outsiders) == pytest.approx(1 / 3, abs=0.04)


def test_test_episodes_depend_only_on_seed_fold_and_number(motions_folder):
    def names(settings):
        episodes = [
            t.episode
            for t in sorted(trials(motions_folder, settings).records, key=lambda t: t.seed)
        ]
        return [(e.query.name, [way.shots[0].video.name for way in e.ways]) for e in episodes]

    first = names("EPISODES.TEST.COUNT 9 EPISODES.TEST_FOLDS 2")
    assert names("EPISODES.TEST.COUNT 20 EPISODES.TEST_FOLDS [0,2] SEED 5")[20:29] == first
    assert names("EPISODES.TEST.COUNT 9 EPISODES.TEST_FOLDS 2 EPISODES.TEST.SEED 1") != first


def test_the_controls(motions_folder):
    both = trials(motions_folder, "EPISODES.TEST.CONTROL reversed EPISODES.FRAME_SAMPLING move")
    [forwards], [backwards] = both.sample(0)["ways"]
    assert torch.equal(forwards.frames.flip(0), backwards.frames)
    assert all(any(masks.codes) for masks in both.sample(0)["truth"])
    still = trials(motions_folder, "EPISODES.TEST.CONTROL still").sample(0)
    for frames in still["frames"], still["ways"][0][0].frames:
        assert len(frames) > 1 and (frames == frames[0]).all()


def test_generated_classes(motions_folder):
    assert len(CLASSES) >= 40
    for name, motion in CLASSES.items():
        reversal = CLASSES[motion.reversal]
        assert (reversal.reversal, reversal.fold) == (name, motion.fold)
        if reversal is not motion:
            paths = [each.trace(np.random.default_rng(0), 9) for each in (motion, reversal)]
            np.testing.assert_allclose(paths[0][::-1], paths[1])
    videos = load_dataset(str(motions_folder)).videos
    assert all(len(video.actions) > 1 for video in videos)  # a distractor in each
    pairs = Counter((a, p.category) for v in videos for a, each in v.actions.items() for p in each)
    assert max(pairs.values()) <= 4  # no look goes with a class


def test_frames_are_sampled_in_order():
    rng = np.random.default_rng(0)
    for start, span, after, count in rng.integers(1, 12, (300, 4)).tolist():
        action, length = range(start, start + span), start + span + after
        even = even_frames(action, count, rng.random())
        assert set(even) <= set(action)
        chosen = move_frames(action, length, count, False, rng)
        assert sum(t in action for t in chosen) >= min(2, count, span)
        for frames in even, chosen, move_frames(action, length, count, True, rng):
            assert len(frames) == count and frames == sorted(frames) and frames[-1] < length


def test_pasting_keeps_the_motion_and_spares_the_other_objects():
    rng = np.random.default_rng(0)
    frames, masks = np.zeros((3, 30, 40, 3), np.uint8), np.zeros((1, 3, 30, 40), bool)
    masks[..., 5:15, 5:15] = True
    donor, outline = np.full((3, 20, 20, 3), 200, np.uint8), np.zeros((3, 20, 20), bool)
    for t in range(3):
        outline[t, 2:10, 4 * t : 4 * t + 8] = True
    for _ in range(20):
        result, pasted = paste(frames, masks, donor, outline, rng)
        assert (result.all(-1) == pasted).all() and pasted.sum() == outline.sum()
        assert np.diff([np.argwhere(mask)[0] for mask in pasted], axis=0).tolist() == [[0, 4]] * 2
        assert (pasted & masks).sum() <= MOST_COVERED * masks.sum()
    assert (
        paste(frames, ~np.zeros_like(masks) & (np.arange(40) % 8 == 0), donor, outline | True, rng)
        is None
    )


def test_a_class_that_holding_out_leaves_one_source_is_not_trained_on():
    films = {"a": "12", "b": "23", "c": "45", "d": "6"}
    videos = [
        Video(action + film, film, None, None, {action: [Performance(0, "", [0])]})
        for action in films
        for film in films[action]
    ]
    kept, classes = FewShotDataset(videos, [["a"], ["b", "c", "d"]]).for_training([0])
    assert [video.name for video in kept] == ["b3", "c4", "c5", "d6"]
    assert classes == ["c", "d"]  # d never had two, which is the user's to hear about
