import json
import shutil

import numpy as np
import pytest
from scipy.io import loadmat

from tqf_d2.data.catalog import load_records
from tqf_d2.data.jhmdb import load_jhmdb
from tqf_d2.data.mevis import load_mevis
from vos_d2.data.masks import union
from vos_d2.data.video import VideoFile
from vos_d2.data.writing import write_video
from vos_d2.errors import UserError


def write_mevis(folder, anno_ids=(7, "8"), sentence="two dots"):
    expressions = {
        "0": {"exp": sentence, "obj_id": [0, 1], "anno_id": list(anno_ids)},
        "1": {"exp": "a unicorn", "obj_id": [], "anno_id": []},
    }
    videos = {"clip": {"frames": ["00000", "00005"], "expressions": expressions}}
    # Column by column: one off, one on, four off; then five off, one on.
    tracks = {
        "7": [{"size": [2, 3], "counts": "114"}, None],
        "8": [{"size": [2, 3], "counts": "51"}] * 2,
    }
    (folder / "meta_expressions.json").write_text(json.dumps({"videos": videos}), "utf-8-sig")
    (folder / "mask_dict.json").write_text(json.dumps(tracks))
    return str(folder)


def test_mevis_layout(tmp_path):
    (record,) = load_records(write_mevis(tmp_path))
    assert record["frames"].names == ("00000.jpg", "00005.jpg")
    assert [e.objects for e in record["expressions"]] == [(0, 1), ()]
    both = np.asarray(union(record["annotation"].read((2, 3)), 2, (2, 3)))
    assert both.astype(int).tolist() == [[[0, 0, 0], [1, 0, 1]], [[0, 0, 0], [0, 0, 1]]]
    with pytest.raises(UserError, match=r"are \(4, 6\).*masks are \(2, 3\)"):
        record["annotation"].read((4, 6))


@pytest.mark.parametrize(
    ("mistake", "message"),
    [({"anno_ids": [9]}, "anno_id 9"), ({"sentence": " "}, "video clip, expression 0.*empty")],
)
def test_mevis_mistakes_are_named(tmp_path, mistake, message):
    with pytest.raises(UserError, match=message):
        load_records(write_mevis(tmp_path, **mistake))


@pytest.mark.parametrize("damage", ["missing", "truncated", "text"])
def test_an_unreadable_frame_is_named(shapes_folder, tmp_path, damage):
    frames = load_mevis(shutil.copytree(shapes_folder, tmp_path / "copy"))[0]["frames"]
    path = frames.folder / frames.names[2]
    path.write_bytes(path.read_bytes()[:1500] if damage == "truncated" else b"not a picture")
    if damage == "missing":
        path.unlink()
    with pytest.raises(UserError, match=r"00002\.jpg"):
        list(frames.read(range(len(frames))))


def test_video_files_round_trip_at_odd_sizes(tmp_path):
    path = tmp_path / "a clip.mp4"
    write_video(path, (np.full((31, 45, 3), 40 * t, np.uint8) for t in range(5)), rate=5)
    frames = list(VideoFile(path, 5).read([1, 4]))
    assert [frame.mean() for frame in frames] == pytest.approx([40, 160], abs=3)
    with pytest.raises(UserError, match="ends before frame 5"):
        list(VideoFile(path, 6).read([5]))


def test_jhmdb_official_layout(jhmdb_folder):
    record = load_records(str(jhmdb_folder))[1]
    assert (record["video_id"], record["ranked_frames"]) == ("two", [0, 3])
    assert [frame[0, 0, 0] for frame in record["frames"].read(range(len(record["frames"])))] == [
        0,
        1,
        2,
        3,
    ]
    (person,) = record["annotation"].read((48, 64))
    assert np.flatnonzero(person[3].any(0))[0] == 30


@pytest.mark.parametrize(
    "table",
    [
        "video_id,split\none,train\ntwo,val\n",
        "\ufeffMy split;\r\n\r\nSplit;Video ID\r\n;\r\nTRAIN ; one\r\nVal;two",
        'video_id\tnote\tsplit\n"one"\ta, b\ttrain\ntwo\t\tval',
    ],
)
def test_jhmdb_split_table_as_people_save_it(jhmdb_folder, table):
    (jhmdb_folder / "splits.csv").write_text(table)
    assert [record["video_id"] for record in load_jhmdb(jhmdb_folder, "val")] == ["two"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("one,train", "no split for two"),
        ("one,train\ntwo,valid", "valid for two"),
        ("one,train\none,val\ntwo,val", "one in two splits"),
    ],
)
def test_jhmdb_split_table_must_be_complete_and_consistent(jhmdb_folder, rows, message):
    (jhmdb_folder / "splits.csv").write_text(f"video_id,split\n{rows}")
    with pytest.raises(UserError, match=message):
        load_jhmdb(jhmdb_folder, "train")


def test_real_jhmdb(sample_data, monkeypatch):
    monkeypatch.setenv("DETECTRON2_DATASETS", str(sample_data))
    train, val = load_records("jhmdb_train"), load_records("jhmdb_val")
    assert (len(train), len(val), len(load_records("jhmdb_sentences"))) == (612, 209, 821)
    assert {len(record["ranked_frames"]) for record in val} == {3}
    record = val[0]
    frames = np.stack(list(record["frames"].read(range(len(record["frames"])))))
    (person,) = record["annotation"].read(frames.shape[1:3])
    expected = loadmat(record["annotation"].path)["part_mask"].transpose(2, 0, 1)
    assert np.array_equal(np.asarray(person), expected)
    assert frames.shape == (*expected.shape, 3)
