"""The benchmarks' readers, on miniatures of their downloads."""

import json
import shutil

import numpy as np
import pytest
from miniatures import SIZE, STEMS, labels, write

from tqf_d2.data.catalog import load_records
from tqf_d2.data.mapper import ClipMapper
from tqf_d2.data.records import referred_masks
from tqf_d2.data.youtube_vos import load_youtube_vos
from tqf_d2.trainer import TQFTrainer
from vos_d2.data.tables import read_table
from vos_d2.errors import UserError

pytestmark = pytest.mark.usefixtures("benchmarks")


def truth(name):
    [record] = load_records(name)
    pairs = zip(record["expressions"], referred_masks(record, SIZE), strict=True)
    return record, {expression.text: np.asarray(masks) for expression, masks in pairs}


def boxes(*ids, frames=range(3)):
    return np.isin([labels(t) for t in frames], ids)


def test_mevis_v1_and_v2():
    assert len(truth("mevis_valid_u")[1]) == 2
    masks = truth("mevis_v2_valid_u")[1]
    assert np.array_equal(masks["both boxes"], boxes(1, 2)) and not masks["a cat"].any()
    [withheld] = load_records("mevis_v2_valid")
    assert withheld["annotation"] is None and len(withheld["expressions"]) == 3


def test_ref_youtube_vos(benchmarks, tmp_path):
    assert np.array_equal(truth("ref_ytvos_train")[1]["the blue box"], boxes(2))
    [valid] = load_records("ref_ytvos_valid")
    assert (valid["video_id"], valid["annotation"], valid["frames"].stems()) == ("v", None, STEMS)

    folder = shutil.copytree(benchmarks / "ref-youtube-vos", tmp_path / "copy")
    for t, stem in enumerate(STEMS):
        write(folder / f"valid/Annotations/v/0/{stem}.png", labels(t) & 2)
    [masks] = referred_masks(load_youtube_vos(folder, "valid")[0], SIZE)
    assert np.array_equal(masks, boxes(2))


def test_the_real_valid_list_of_ref_youtube_vos(sample_data, tmp_path):
    listing = json.loads(
        (sample_data / "sentences/ref_ytvos_valid_meta_expressions.json").read_text()
    )
    scored = set((sample_data / "sentences/ref_ytvos_scored_videos.txt").read_text().split())
    write(tmp_path / "meta_expressions/valid/meta_expressions.json", listing)
    with pytest.raises(UserError, match="which of the valid videos are not scored"):
        load_youtube_vos(tmp_path, "valid")
    moved = dict.fromkeys(listing["videos"].keys() - scored)
    write(tmp_path / "meta_expressions/test/meta_expressions.json", {"videos": moved})
    records = load_youtube_vos(tmp_path, "valid")
    assert (len(records), sum(len(record["expressions"]) for record in records)) == (202, 834)


def test_real_a2d_sentences_read_as_a_table(sample_data):
    rows = read_table(sample_data / "sentences/a2d_categories.csv", ["video_id", "ref_exp"])
    assert len(rows) == 655 and rows[0]["ref_exp"] == "man in blue shirt doing dribble"


def test_ref_davis():
    record, masks = truth("ref_davis_val")
    assert np.array_equal(masks["a blue coupé"], boxes(2))
    blue = [(e.name, e.kind) for e in record["expressions"] if e.text == "a blue coupé"]
    assert blue == [(str(4 + k), f"anno_{k}") for k in range(4)]


def test_a2d():
    record, masks = truth("a2d_sentences_test")
    assert (record["video_id"], len(record["frames"]), record["ranked_frames"]) == (
        "second",
        12,
        [2, 8],
    )
    assert np.array_equal(masks["a blue box"][[2, 8]], boxes(2, frames=[2, 8]))
    assert np.array_equal(masks["a box, red"][2], labels(2) == 1)
    assert [expression.unscored_frames for expression in record["expressions"]] == [(8,), ()]


def test_only_labelled_frames_are_trained_on():
    mapper = ClipMapper.from_config(
        TQFTrainer.load_config("tqf_tiny", ["INPUT.FRAMES_PER_CLIP", "3"])
    )
    [record] = load_records("a2d_sentences_train")
    for seed in range(20):
        clip = mapper.for_training(record, np.random.default_rng(seed))
        assert 1 <= len(clip["labelled"]) == clip["masks"].shape[1] < len(clip["frames"])
        blue = clip["frames"][clip["labelled"], 2] > 125
        assert (blue != clip["masks"][1]).float().mean() < 0.02


def test_refcoco_becomes_pseudo_clips():
    record, masks = truth("refcoco+_train")
    assert np.array_equal(masks["upper box"], boxes(1, frames=[0]))
    assert np.array_equal(masks["the café sign"], boxes(2, frames=[0]))
    mapper = ClipMapper.from_config(TQFTrainer.load_config("tqf_tiny"))
    clip = mapper.for_training(record, np.random.default_rng(0))
    assert len(clip["frames"]) == 5 and (clip["masks"][0, 0] != clip["masks"][0, -1]).any()
    assert ((clip["frames"][:, 0] > 125) != clip["masks"][0]).float().mean() < 0.02
