import csv
import json
from collections import defaultdict

import numpy as np
import pytest
from PIL import Image

from move_d2.data.catalog import load_dataset
from move_d2.data.jhmdb import source_of
from move_d2.trainer import DMATrainer
from vos_d2.data.masks import encode_mask
from vos_d2.errors import UserError

SIZE = (12, 16)


def box(left):
    mask = np.zeros(SIZE, bool)
    mask[2:6, left : left + 3] = True
    return mask


def write_frames(folder, names):
    folder.mkdir(parents=True)
    for number, name in enumerate(names):
        Image.new("RGB", SIZE[::-1], (20 * number, 0, 0)).save(folder / name)


@pytest.fixture
def move(tmp_path, monkeypatch):
    monkeypatch.setenv("DETECTRON2_DATASETS", str(tmp_path))
    folder = tmp_path / "MOVE_release"
    write_frames(folder / "frames/v", ["8.jpg", "9.jpg", "10.jpg", "11.JPG"])
    (folder / "frames/v/Thumbs.db").touch()
    (folder / "annotations").mkdir()
    squat = {"action": "gym-squat", "start_frame": 1, "end_frame": 2}
    late = {"action": "gym-squat", "start_frame": 2, "end_frame": 99}
    objects = [
        {
            "category": "man",
            "masks": [encode_mask(box(0))] * 4,
            "actions": [squat, {"action": "a"}],
        },
        {"category": "dog", "masks": [None, *[encode_mask(box(8))] * 3], "actions": [late]},
        {"category": "ball", "masks": [encode_mask(box(12))] * 4},
    ]
    (folder / "annotations/v.json").write_text(json.dumps({"length": 4, "objects": objects}))
    for name, folds in {"action_groups": ["gym-squat", "a"], "challenging_group": "ab"}.items():
        (folder / f"{name}.json").write_text(json.dumps([{"actions": [f]} for f in folds]))
    return folder


def test_move_unites_the_objects_of_an_action_within_their_intervals(move):
    [video] = load_dataset("move_os").videos
    masks = video.action_masks("gym-squat", video.annotation.read(SIZE), SIZE)
    assert np.array_equal(masks, [np.zeros(SIZE), box(0), box(0) | box(8), box(8)])
    assert video.action_frames("a") == [0, 1, 2, 3]
    assert [round(frame[0, 0, 0] / 20) for frame in video.frames.read(range(4))] == [0, 1, 2, 3]
    assert load_dataset("move_os").folds == [["gym-squat"], ["a"]]
    assert load_dataset("move_ns").folds == [["a"], ["b"]]


def test_masks_that_do_not_match_the_frames(move):
    with pytest.raises(UserError, match=r"its masks are \(12, 16\)"):
        load_dataset("move_os").videos[0].annotation.read((16, 12))
    (move / "frames/v/9.jpg").unlink()
    with pytest.raises(UserError, match=r"4 masks for object 0, but .* has 3 frames"):
        load_dataset("move_os")


def test_a_class_with_too_few_videos(move):
    cfg = DMATrainer.load_config("dma_tiny", ["EPISODES.TEST.WAYS", "1"])
    with pytest.raises(UserError, match="The class gym-squat has too few videos: 1"):
        DMATrainer.build_test_loader(cfg, "move_os")


def test_youtube_vis_follows_danet(tmp_path):
    videos, annotations = [], []
    for number in range(8):
        names = [f"v{number}/{t:05d}.jpg" for t in (0, 5, 10)]
        write_frames(tmp_path / f"JPEGImages/v{number}", [name[3:] for name in names])
        videos.append({"id": number, "file_names": names})
        as_numbers = {"size": list(SIZE), "counts": [12, 24, 156]}
        segmentations = [None, as_numbers, encode_mask(box(5))]
        annotations.append(
            {
                "video_id": number,
                "category_id": 1 + 4 * (number % 2),
                "segmentations": segmentations,
            }
        )
    categories = [{"id": number, "name": f"c{number}"} for number in range(1, 9)]
    listing = {"videos": videos, "annotations": annotations, "categories": categories}
    (tmp_path / "train.json").write_text(json.dumps(listing))

    assert load_dataset(str(tmp_path)).folds[:2] == [["c1", "c5"], ["c2", "c6"]]
    cfg = DMATrainer.load_config("dma_tiny", ["EPISODES.TEST.WAYS", "1"])
    loader = DMATrainer.build_test_loader(cfg, str(tmp_path))
    assert len(loader) == 2 * 3  # every video of a class but its support
    [truth] = loader.sample(0)["truth"]
    assert len(truth) == 2 and truth[0][:, 1:3].all() and truth[0].sum() == 24


def test_jhmdb_by_action_keeps_the_clips_of_a_film_together(sample_data):
    dataset = load_dataset(str(sample_data / "jhmdb"))
    assert (len(dataset.videos), [len(fold) for fold in dataset.folds]) == (821, [5, 5, 5, 6])
    assert {"sit", "stand"} < set(dataset.folds[3])
    videos, classes = dataset.for_training([0])
    tested = {video.source for video in dataset.videos if video.actions.keys() - set(classes)}
    assert not tested & {video.source for video in videos}

    action = {video.name: next(iter(video.actions)) for video in dataset.videos}
    ours = defaultdict(set)
    with (sample_data / "jhmdb/splits.csv").open() as file:
        for row in csv.DictReader(file):
            ours[row["source"]].add(source_of(action[row["video_id"]], row["video_id"]))
    assert all(len(sources) == 1 for sources in ours.values())
