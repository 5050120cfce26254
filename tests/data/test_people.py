"""The scenes that are composed from JHMDB, and the store of frozen features."""

import json

import numpy as np
import pytest
import torch
from transformers import Dinov2Config, Dinov2Model

from move_d2.data.catalog import load_dataset
from move_d2.data.episodes import EpisodeSampler
from tqf_d2.evaluation.j_and_f import _best_candidate
from tqf_d2.modeling.inference import RankedResult
from vos_d2.data.masks import MaskSequence
from vos_d2.data.people import dataset, scenes
from vos_d2.data.people.dataset import list_clips
from vos_d2.data.people.sentences import PHRASES
from vos_d2.modeling.frozen import FrozenFeatures


def scene(channel, left):
    """A person of one pure colour, on black."""
    frames = np.zeros((2, 48, 64, 3), np.uint8)
    frames[:, 8:40, left : left + 16, channel] = 255
    return scenes.Scene(frames, [scenes.Person(str(channel), "", "", frames[..., channel] > 0)])


@pytest.mark.parametrize("seed", range(6))
def test_masks_stay_on_their_people(seed):
    rng = np.random.default_rng(seed)
    red, green = (scenes.zoomed(scene(n, 14 + 12 * n), rng.uniform(0.7, 1.3), rng) for n in (0, 1))
    narrow = scenes.side_by_side(scenes.narrowed(red, 30, rng), green)
    for composed in (narrow, scenes.pasted(red, green)):
        for person in composed.people:
            coloured = composed.frames[..., int(person.action)] > 127
            assert (coloured & person.masks).sum() > 0.85 * (coloured | person.masks).sum()
    assert narrow.people[0].masks.sum() > 0.95 * red.people[0].masks.sum()
    assert scenes.without_people(narrow).frames.max() < 200


def test_no_source_is_in_two_parts(sample_data):
    parts = [list_clips(sample_data / "jhmdb", part) for part in ("fit", "dev", "val")]
    fit, dev, val = ({clip.source for clip in clips} for clips in parts)
    assert not fit & dev and not (fit | dev) & val and sum(map(len, parts)) == 821


def test_the_best_candidate_picks_a_person():
    people = [MaskSequence.from_masks(scene(0, x).people[0].masks, (48, 64)) for x in (0, 30)]
    candidates = {t: [(people[0].codes[t], 0.1), (people[1].codes[t], 0.2)] for t in range(2)}
    result = RankedResult(None, 0.2, False, candidates)
    assert [_best_candidate(result, people, right) for right in (0, 1)] == [(False, 0), (True, 1)]


@pytest.mark.parametrize(("most_bytes", "again"), [(2**20, []), (0, [2])])
def test_stored_features_are_made_once_and_change_nothing(most_bytes, again, tmp_path):
    images, batches = torch.randn(2, 3, 4, 4)[[0, 1, 0]], []

    def encode(images):
        batches.append(len(images))
        return images.exp()

    expected = FrozenFeatures(None, 0)(torch.exp, images)
    for _ in range(2):
        assert torch.equal(FrozenFeatures(tmp_path, most_bytes)(encode, images), expected)
    assert batches == [2, *again]


class DrawnClip(dataset.Clip):
    def scene(self, steps, offset=0.5):
        drawn = scene(len(self.action) % 3, 8 * int(self.name)).map(lambda x: x[[0] * steps])
        person = scenes.Person(self.action, self.source, self.sentence, drawn.people[0].masks)
        return scenes.Scene(drawn.frames, [person])


@pytest.fixture
def composed(tmp_path, monkeypatch):
    """Every split, of six drawn clips for each of eight actions."""
    clips = [
        DrawnClip(None, str(n), action, f"{action} {n}", f"a man {phrases[0]}")
        for action, phrases in list(PHRASES.items())[:8]
        for n in range(6)
    ]
    monkeypatch.setattr(dataset, "list_clips", lambda *_: clips)
    monkeypatch.setenv("DETECTRON2_DATASETS", str(tmp_path))
    (tmp_path / "jhmdb").mkdir()


@pytest.mark.usefixtures("composed")
def test_no_person_of_a_query_or_of_a_held_out_action_is_seen_elsewhere():
    mixed = load_dataset("jhmdb_actions_mixed_train")
    videos, classes = mixed.for_training([0])
    films = {person.source for v in videos for [person] in v.actions.values()}
    assert {film.split()[0] for film in films} == set(classes) and len(classes) == 6

    sampler, rng = EpisodeSampler(videos, classes, 2, 1, 0), np.random.default_rng(0)
    for episode in (sampler(rng) for _ in range(200)):
        shown = {person.source for [person] in episode.query.actions.values()}
        for [shot] in (way.shots for way in episode.ways):
            assert shot.video.actions[shot.action][0].source not in shown


@pytest.mark.parametrize(
    ("config", "more", "score"),
    [
        ("tqf_dino", "DATASETS.TEST jhmdb_singles_dev", "mIoU"),
        ("dma_dino", "EPISODES.TEST.COUNT 4 EPISODES.TEST.CONTROL reversed", "Match-Acc"),
    ],
)
@pytest.mark.usefixtures("composed")
def test_the_recipes_train_on_stored_features(config, more, score, tmp_path, run):
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1}
    Dinov2Model(Dinov2Config(**sizes)).save_pretrained(tmp_path / "dino")
    folders = {"MODEL.DINO.WEIGHTS": "dino", "FEATURE_STORE.DIR": "store", "OUTPUT_DIR": "out"}
    settings = [part for key, name in folders.items() for part in (key, tmp_path / name)]
    short = "SOLVER.MAX_ITER 1 SOLVER.WARMUP_ITERS 0 INPUT.MIN_SIZE_TEST 32"
    run(["--config-file", config, *settings, *short.split(), *more.split()])
    assert len(list(tmp_path.glob("store/*/*.npy"))) > 3
    weights = torch.load(tmp_path / "out/model_final.pth")["model"]
    assert not [key for key in weights if ".frozen." in key]
    [metrics] = tmp_path.glob("out/inference/*/metrics.json")
    assert score in json.loads(metrics.read_text())
