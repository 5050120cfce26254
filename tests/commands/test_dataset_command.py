import json
import shutil
import zipfile

import numpy as np
import pytest
from miniatures import SIZE, STEMS, labels, write
from PIL import Image
from vos_tools import dataset

from vos_d2.engine.scoring import metrics_file

pytestmark = pytest.mark.usefixtures("benchmarks")


@pytest.fixture
def command(call, capsys):
    def command(*arguments, status=0):
        capsys.readouterr()
        if status:
            with pytest.raises(SystemExit, match=str(status)):
                call(dataset, *arguments)
        else:
            call(dataset, *arguments)
        printed = capsys.readouterr()
        return printed.out + printed.err

    return command


def test_check_lists_every_problem_at_once(command, shapes_folder, motions_folder, tmp_path):
    assert "No problems" in command("check", shapes_folder)
    assert "144 videos, 48 classes\nNo problems" in command("check", motions_folder)
    assert "release has 793 sentences, but this copy has 2" in command(
        "check", "mevis_valid_u", status=2
    )

    folder = shutil.copytree(shapes_folder, tmp_path / "copy")
    videos = json.loads((folder / "meta_expressions.json").read_text())["videos"]
    tracks = json.loads((folder / "mask_dict.json").read_text())
    names = list(videos)
    ids = [
        next(str(i) for e in videos[n]["expressions"].values() for i in e["anno_id"]) for n in names
    ]
    (folder / "JPEGImages" / names[0] / "00002.jpg").unlink()
    del tracks[ids[0]]
    tracks[ids[1]][3] = {"size": [96, 128], "counts": "52"}
    tracks[ids[2]][0] = {"size": [2, 3], "counts": "51"}
    (folder / "JPEGImages" / names[3] / "00001.jpg").write_text("damaged")
    write(folder / "mask_dict.json", tracks)
    report = command("check", folder, status=2)
    causes = ["lacks 1 frames", f"anno_id {ids[0]}", "code on frames [3]", "(2, 3)", "00001.jpg"]
    assert [cause for cause in [*causes, "5 problems"] if cause not in report] == []


@pytest.mark.parametrize("name", ["a2d_sentences_test", "mevis_valid", "move_os"])
def test_show_overwrites_nothing_unasked(name, command, tmp_path):
    command("show", name, "--videos", 1, "--output", tmp_path)
    [picture] = tmp_path.iterdir()
    assert np.asarray(Image.open(picture)).max() > 200
    assert "--overwrite" in command("show", name, "--output", tmp_path, status=2)


def test_score_by_hand_and_never_of_an_incomplete_folder(command, tmp_path):
    for t, stem in enumerate(STEMS):
        write(tmp_path / f"v/0/{stem}.png", labels(t) & 1)
        write(tmp_path / f"v/1/{stem}.png", labels(t) & 2)  # 100 of the 300 pixels
    assert json.loads(command("score", "mevis_valid_u", tmp_path))["J"] == pytest.approx(200 / 3)
    (tmp_path / "v/1/00015.png").unlink()
    assert "1 masks are missing" in command("score", "mevis_valid_u", tmp_path, status=2)


def test_ref_davis_forgives_a_swap_and_the_strict_score_does_not(command, tmp_path):
    for k, t in np.ndindex(4, 3):
        picture = np.array([0, 2, 1], np.uint8)[labels(t)] if k == 0 else labels(t)
        picture[30:] = k == 0  # void
        write(tmp_path / f"anno_{k}/classic-car/{t:05d}.png", picture)
    scores = json.loads(command("score", "ref_davis_val", tmp_path))
    assert [scores[name] for name in ("J&F", "J strict", "J&F strict anno_1")] == [100, 75, 100]


@pytest.mark.parametrize("name", ["mevis_v2_valid_u", "ref_davis_val", "a2d_sentences_test"])
def test_saved_masks_score_as_they_did_in_evaluation(name, command, run, tmp_path):
    settings = f"MODEL.WEIGHTS tqf_shapes TEST.SAVE_MASKS True DATASETS.TEST {name} OUTPUT_DIR"
    run(["--config-file", "tqf_tiny", "--eval-only", *settings.split(), tmp_path])
    path = metrics_file(tmp_path, name)
    scores, expected = (
        json.loads(command("score", name, path.with_name("masks"))),
        json.loads(path.read_text()),
    )
    scores.pop("mAP", None)  # a PNG holds one candidate
    assert scores == {key: expected[key] for key in scores}


@pytest.mark.parametrize(
    ("name", "top"), [("mevis_valid", ""), ("ref_ytvos_valid", "Annotations/")]
)
def test_submit(name, top, command, tmp_path):
    expected = [f"v/{e}/{stem}.png" for e in range(1 if top else 2) for stem in STEMS]
    for file in [*expected, "v/9/stray.png"]:
        write(tmp_path / "masks" / file, np.zeros(SIZE, np.uint8))
    command("submit", name, tmp_path / "masks", "--output", tmp_path / "a.zip")
    assert zipfile.ZipFile(tmp_path / "a.zip").namelist() == [top + file for file in expected]

    write(tmp_path / "masks" / expected[1], np.zeros((4, 4), np.uint8))
    error = command("submit", name, tmp_path / "masks", "--output", tmp_path / "b.zip", status=2)
    assert "is (4, 4)" in error and not (tmp_path / "b.zip").exists()
