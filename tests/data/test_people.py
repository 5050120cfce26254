"""The scenes that are composed from JHMDB, and the store of frozen features."""

import numpy as np
import pytest
import torch
from transformers import Dinov2Config, Dinov2Model

from tqf_d2.evaluation.j_and_f import _picks
from tqf_d2.modeling.inference import RankedResult
from vos_d2.data.masks import MaskSequence
from vos_d2.data.people import dataset, scenes
from vos_d2.data.people.dataset import list_clips
from vos_d2.modeling.frozen import FrozenFeatures


def scene(channel, left):
    """A person of one pure colour, on black."""
    frames = np.zeros((2, 48, 64, 3), np.uint8)
    frames[:, 8:40, left : left + 16, channel] = 255
    return scenes.Scene(frames, [scenes.Person(str(channel), "", frames[..., channel] > 0)])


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
    assert [_picks(result, people, right) for right in (0, 1)] == [False, True]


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


def test_pairs_train_a_model_on_stored_features(sample_data, tmp_path, run, monkeypatch):
    clips = list_clips(sample_data / "jhmdb", "dev")[::16]
    monkeypatch.setattr(dataset, "list_clips", lambda *_: clips)
    for kind in ("pairs", "mixed"):
        dataset.write_people_split(
            dataset.PeopleSplit("fit", kind, frames=2), None, tmp_path / kind
        )
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1}
    Dinov2Model(Dinov2Config(**sizes)).save_pretrained(tmp_path / "dino")
    folders = {"MODEL.DINO.WEIGHTS": "dino", "FEATURE_STORE.DIR": "store", "OUTPUT_DIR": "out"}
    folders |= {"DATASETS.TRAIN": "mixed", "DATASETS.TEST": "pairs"}
    settings = [part for key, name in folders.items() for part in (key, tmp_path / name)]
    run(
        [
            "--config-file",
            "tqf_dino_jhmdb",
            "SOLVER.MAX_ITER",
            1,
            "SOLVER.WARMUP_ITERS",
            0,
            *settings,
        ]
    )
    assert len(list(tmp_path.glob("store/*/*.npy"))) > len(clips)
    weights = torch.load(tmp_path / "out/model_final.pth")["model"]
    assert not [key for key in weights if ".frozen." in key]
