"""The generated sentences are true, and nothing but the intended cue gives the answer."""

import json
from collections import Counter

import numpy as np
import pytest

from tqf_d2 import split_expression
from tqf_d2.data.mevis import load_mevis
from tqf_d2.language.mirror import mirror_expression
from vos_d2.data.shapes import SPLITS, Split, dataset, ensure_split
from vos_d2.data.shapes.render import render
from vos_d2.data.shapes.scene import DIRECTIONS, motion_scene, relation_scene
from vos_d2.data.shapes.sentences import describe

EXTENT = np.array([4 / 3, 1])


def scenes(make, count):
    return [make(np.random.default_rng(seed), 8, EXTENT) for seed in range(count)]


def test_splits_share_no_scene():
    assert len({split.seed for split in SPLITS.values()}) == len(SPLITS)


def test_motion_names_match_the_paths():
    for scene in scenes(motion_scene, 100):
        for actor in scene.actors + scene.backwards().actors:
            (dx, dy, growth), steps = actor.path[-1] - actor.path[0], np.diff(actor.path, axis=0)
            turns = steps[:-1, 0] * steps[1:, 1] - steps[:-1, 1] * steps[1:, 0]  # y points down
            assert {
                "left": -dx > 2 * abs(dy),
                "right": dx > 2 * abs(dy),
                "up": -dy > 2 * abs(dx),
                "down": dy > 2 * abs(dx),
                "grow": growth > 0.3,
                "shrink": growth < -0.3,
                "clockwise": (turns > 0).all(),
                "anticlockwise": (turns < 0).all(),
                "still": not steps.any(),
            }[actor.motion]


def test_masks_lie_where_the_paths_say_and_never_overlap():
    for scene in scenes(relation_scene, 5):
        frames, masks = render(scene, (96, 128), False, np.random.default_rng(0))
        assert frames.shape == (8, 96, 128, 3)
        assert masks.sum(0).max() == 1
        for actor, track in zip(scene.actors, masks, strict=True):
            centroid = np.argwhere(track[3]).mean(0)[::-1] + 0.5
            np.testing.assert_allclose(centroid, 96 * actor.path[3, :2], atol=1.5)


def test_a_reversal_has_the_same_frames_and_sentences_but_other_targets(shapes_folder):
    records = {record["video_id"]: record for record in load_mevis(shapes_folder)}
    checked = 0
    for name in records.keys() - {name.removesuffix("_reversed") for name in records}:
        pair = records[name.removesuffix("_reversed")], records[name]
        forwards, backwards = (np.stack(list(r["frames"].read(range(6)))) for r in pair)
        assert np.array_equal(forwards, backwards[::-1])
        first, second = (
            {
                e.text: np.asarray(r["annotation"].read((96, 128))[e.objects[0]])
                for e in r["expressions"]
                if e.kind == "reversal"
            }
            for r in pair
        )
        assert first.keys() == second.keys()
        for text in first:
            assert not (first[text] & second[text][::-1]).any()
            checked += 1
    assert checked


def test_a_relation_is_not_given_away_by_place_in_the_frame():
    outermost, central = [], []
    for scene in scenes(relation_scene, 300):
        ((side, twins_on_it),) = Counter(r.side for r in scene.relations).most_common(1)
        assert twins_on_it == 2  # so the side alone does not give it away either
        for relation in (r for r in scene.relations if r.side == side):
            twins = [r.subject for r in scene.relations]
            places = np.array([scene.actors[twin].path[4, :2] for twin in twins])
            outermost.append(
                twins[np.argmax(places @ DIRECTIONS[relation.side])] == relation.subject
            )
            central.append(twins[np.argmin(np.hypot(*(places - EXTENT / 2).T))] == relation.subject)
    assert np.mean(outermost) <= 0.5
    assert np.mean(central) < 0.5


def test_sentences_cover_every_case_and_suit_the_language_rules():
    sentences = []
    for seed, scene in enumerate(scenes(motion_scene, 40) + scenes(relation_scene, 20)):
        own = describe(scene, seed)
        assert {t for s in own for t in s.targets} == set(range(len(scene.actors)))
        sentences += own
    assert {min(len(s.targets), 2) for s in sentences} == {0, 1, 2}
    for sentence in sentences:
        split = split_expression(sentence.text)
        assert split.static, sentence
        assert mirror_expression(sentence.text), sentence
        if sentence.kind != "absent":
            assert bool(split.motion) == (sentence.kind in ("motion", "reversal")), sentence
            assert bool(split.relational) == (sentence.kind in ("relation", "side")), sentence


def test_an_interrupted_generation_is_redone(tmp_path, monkeypatch):
    monkeypatch.setenv("DETECTRON2_DATASETS", str(tmp_path))
    monkeypatch.setitem(SPLITS, "val", Split(seed=0, scenes=2, frames=2, reversals=False))

    def interrupt(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(dataset.MaskSequence, "from_masks", interrupt)  # after the first frames
        ensure_split("val")
    assert not (tmp_path / "shapes/val").exists()
    listing = json.loads((ensure_split("val") / "meta_expressions.json").read_text())
    assert list(listing["videos"]) == ["00000", "00001"]
