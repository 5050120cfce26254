"""From a user's own labels to fine-tuning."""

import json

import miniatures
import numpy as np
import pytest
from miniatures import SIZE, frame, labels, write
from vos_tools import dataset

from move_d2.data.move import load_move
from tqf_d2.data.mevis import load_mevis
from tqf_d2.data.records import referred_masks
from vos_d2.data.writing import write_video
from vos_d2.engine.scoring import metrics_file

CLEAN = "video,masks,object,sentence\na.mp4,a,2,the blue box\na.mp4,a,1 2,boxes\na.mp4,,,a café\n"


@pytest.fixture
def imported(tmp_path, call):
    """Videos a to d, of six frames, with masks on frames 1 and 4."""
    for name in "abcd":
        write_video(tmp_path / f"{name}.mp4", map(frame, range(6)), 10)
        for t in (1, 4):
            write(tmp_path / name / f"frame_{t}.png", labels(t))

    def imported(table):
        write(tmp_path / "labels.csv", table)
        call(dataset, "import", tmp_path / "labels.csv", "--output", tmp_path / "out")
        return tmp_path / "out"

    return imported


@pytest.mark.parametrize(
    "table",
    [
        CLEAN,
        "\ufeffMy labels\n\n" + CLEAN.replace(",", ";").replace("\n", ";\r\n;;;\r\n"),
        CLEAN.replace(",", "\t").replace("video", " Video ").replace("\t2\t", "\t2.0\t"),
    ],
)
def test_sentences(table, imported):
    [record] = load_mevis(imported(table))
    assert [e.text for e in record["expressions"]] == ["the blue box", "boxes", "a café"]
    assert (len(record["frames"]), record["labelled_frames"]) == (6, [1, 4])
    expected = [labels(4) == 2, labels(4) > 0, np.zeros(SIZE)]
    assert np.array_equal([masks[4] for masks in referred_masks(record, SIZE)], expected)


def test_youtube_vis(imported, tmp_path):
    miniatures.ytvis(tmp_path)
    train = "Youtube-VOS/train"
    folder = imported(f"video,masks,motion\n{train}/JPEGImages/v3,{train}/train.json,Slide\n")
    [video] = load_move(folder, None).videos
    assert video.action_frames("Slide") == [1, 2]
    assert np.array_equal(video.annotation.read(SIZE)[0][2], labels(2) == 1)


@pytest.mark.parametrize("kind", ["sentence", "motion"])
def test_fine_tuning(kind, imported, tmp_path, run):
    rows = [
        f"{n}.mp4,{n},1,{text},{split}"
        for n, text, split in zip(
            "abcd", ["Go", "go"] * 2, ["train"] * 2 + ["Val"] * 2, strict=True
        )
    ]
    folder = imported("\n".join([f"video,masks,object,{kind},split", *rows]))
    few_shot = "EPISODES.TEST_FOLDS [] EPISODES.TEST.COUNT 2 EPISODES.TRAIN.SHOTS 1"
    few_shot += " EPISODES.TRAIN.WAYS 1 EPISODES.TEST.WAYS 1"
    start = ["tqf_shapes"] if kind == "sentence" else ["dma_shapes", *few_shot.split()]
    data = ["DATASETS.TRAIN", folder / "train", "DATASETS.TEST", folder / "val"]
    brief = ["SOLVER.MAX_ITER", 2, "SOLVER.WARMUP_ITERS", 0, "OUTPUT_DIR", tmp_path]
    run(["--config-file", *start, *data, *brief])
    assert "J&F" in json.loads(metrics_file(tmp_path, str(folder / "val")).read_text())


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("video,masks\na.mp4,a", "either a 'sentence' or a 'motion'"),
        ("video,masks,objects,sentence\na.mp4,a,1,x", "Call it 'object'"),
        ("video,masks,object,sentence\na.mp4,a,1,x\nb.mp4,b,3,x", "shows no object 3"),
        ("video,masks,sentence\na.mp4,a,x\nz.mp4,a,x", "no file or folder"),
        ("video,masks,sentence\na.mp4,a,red, round", "more cells than columns"),
        ("video,masks,sentence,split\na.mp4,a,x,train\na.mp4,a,y,val", "in two splits"),
        ("video,masks,sentence,split\na.mp4,a,x,../up", "plain word"),
        ("video,masks,motion,last frame\na.mp4,a,x,3", "two frames or more"),
    ],
)
def test_a_mistake_is_named_and_leaves_nothing(table, message, imported, tmp_path, capsys):
    with pytest.raises(SystemExit, match="2"):
        imported(table)
    assert message in capsys.readouterr().err and not list(tmp_path.glob("out/*"))
