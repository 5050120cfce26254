import json
import shutil
import sqlite3

import numpy as np
import pytest
from vos_tools import search

from move_d2 import DMAPredictor, MotionLibrary
from move_d2.data.move import load_move
from move_d2.modeling.movers import split_movers
from vos_d2.data.results import write_mask_folder
from vos_d2.data.writing import write_video
from vos_d2.errors import UserError

SIZE = (96, 128)


@pytest.fixture(scope="module")
def dma():
    return DMAPredictor("dma_shapes")


def example_of(video, action):
    return video.frames, video.action_masks(action, video.annotation.read(SIZE), SIZE)


def test_the_best_hits_show_the_motion(dma, motions_folder, tmp_path):
    dataset, right = load_move(motions_folder), []
    videos = {video.frames.folder: video for video in dataset.videos}
    library = MotionLibrary(motions_folder / "frames", dma, tmp_path / "index")
    assert library.update() == {}
    for action in dataset.classes([0]):
        video = next(video for video in dataset.videos if action in video.actions)
        hits = library.search(example_of(video, action), 3)
        right += [action in videos[hit.video].actions for hit in hits if videos[hit.video] != video]
    assert np.mean(right) > 0.75


def test_the_index_follows_the_folder(dma, motions_folder, tmp_path, monkeypatch):
    for name in ("00000", "00001", "00002"):
        shutil.copytree(motions_folder / "frames" / name, tmp_path / name)
    library, encoded = MotionLibrary(tmp_path, dma, tmp_path / "index"), []
    library.update()
    encode = library._movers
    monkeypatch.setattr(library, "_movers", lambda v: encoded.append(v.folder.name) or encode(v))
    shutil.rmtree(tmp_path / "00000")
    (tmp_path / "00001/00007.jpg").unlink()
    library.update()
    assert encoded == ["00001"] and list(library.index.movers()) == ["00001", "00002"]


def test_another_database_is_left_alone(dma, motions_folder, tmp_path):
    with sqlite3.connect(tmp_path / "mine") as database:
        database.execute("CREATE TABLE videos (a)")
    with pytest.raises(UserError, match="another program's"):
        MotionLibrary(motions_folder, dma, tmp_path / "mine").update()


def test_the_command_finds_a_time_range_and_passes_over_a_bad_file(motions_folder, tmp_path, call):
    video = load_move(motions_folder).videos[0]
    frames, masks = example_of(video, next(iter(video.actions)))
    write_mask_folder(tmp_path / "marks", masks)
    (library := tmp_path / "library").mkdir()
    pictures = list(frames)
    write_video(library / "<b>.mp4", pictures[:1] * 16 + pictures + pictures[-1:] * 16, 10)
    (library / "<i>.mov").write_text("not a video")
    options = ["--model", "dma_shapes", "--index", tmp_path / "index", "--window", 8, "--overwrite"]
    for _ in range(2):  # the first output lies in the library, and must not be indexed
        example = ["--example", frames.folder, tmp_path / "marks"]
        call(search, library, *example, *options, "--output", library / "out")
    report = json.loads((library / "out/result.json").read_text())
    best = report["hits"][0]
    assert (best["found"], best["frames"], best["seconds"]) == (True, [16, 23], [1.6, 2.3])
    assert len({hit["video"] for hit in report["hits"]}) == len(report["skipped"]) == 1
    assert (library / "out/masks/0/00016.png").exists()
    page = (library / "out/index.html").read_text()
    assert "&lt;b&gt;" in page and "<b>" not in page and "<i>" not in page


def test_movers_keep_their_identity_when_they_cross():
    objects, looks = np.zeros((2, 5, 8, 24), bool), np.zeros((5, 8, 24, 2))
    for t in range(5):
        objects[0, t, :3, 5 * t : 5 * t + 3] = objects[1, t, 3:6, 20 - 5 * t : 23 - 5 * t] = True
    looks[objects[0], 0] = looks[objects[1], 1] = 1
    whole, *movers = split_movers(objects.any(0), looks)
    objects[:, 2] = False  # where they touch
    assert np.array_equal(movers, objects) and whole[2].any()
