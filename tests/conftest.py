import json
import logging
import os
import shutil
import sys
from pathlib import Path

import miniatures
import numpy as np
import pytest
import torch
from detectron2.utils.logger import setup_logger
from PIL import Image
from scipy.io import savemat
from vos_tools import train_net

from vos_d2.data.shapes import MotionSplit, Split, write_motion_split, write_split


@pytest.fixture(scope="session")
def sample_data():
    folder = Path(os.environ.get("VOS_SAMPLE_DATA", "unset"))
    if not folder.is_dir():
        pytest.skip("VOS_SAMPLE_DATA does not name the folder of real sample data")
    return folder


@pytest.fixture(scope="session")
def shapes_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data") / "clips"
    write_split(Split(seed=100, scenes=4, frames=6), folder)
    return folder


@pytest.fixture(scope="session")
def motions_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data") / "motions"
    write_motion_split(MotionSplit(seed=102, videos_per_class=3, frames=8), folder)
    return folder


@pytest.fixture
def call(monkeypatch):
    """A command in this process, to save the start-up."""

    def call(tool, *arguments):
        monkeypatch.setattr(sys, "argv", [tool.__name__, *map(str, arguments)])
        tool.main()

    yield call
    setup_logger.cache_clear()
    for name in ("detectron2", "vos_d2"):  # they hold this test's streams
        logging.getLogger(name).handlers.clear()


@pytest.fixture
def run(call):
    return lambda arguments: call(train_net, *arguments)


@pytest.fixture(scope="session")
def jhmdb_folder(tmp_path_factory):
    """Two clips in the official layout, with more PNGs than masks, as in the real download."""
    folder, samples = tmp_path_factory.mktemp("jhmdb"), []
    for name in ("one", "two"):
        frames, masks = folder / "Rename_Images/run" / name, folder / "puppet_mask/run" / name
        frames.mkdir(parents=True)
        masks.mkdir(parents=True)
        person = np.zeros((48, 64, 4), np.uint8)
        for t in range(5):
            Image.new("RGB", (64, 48), (t, 0, 0)).save(frames / f"{t + 1:05d}.png")
            person[10:30, 10 * t : 10 * t + 8, t : t + 1] = 1
        savemat(masks / "puppet_mask.mat", {"part_mask": person})
        for number in (4, 1):
            frame = f"./jhmdb_sentences/Rename_Images/run/{name}/{number:05d}.png"
            samples.append([name, frame, "puppet_mask.mat", 4, "man running right"])
    (folder / "jhmdb_sentences_samples_metadata.json").write_text(json.dumps(samples))
    return folder


@pytest.fixture(scope="session")
def benchmarks_root(tmp_path_factory, jhmdb_folder, motions_folder):
    root = tmp_path_factory.mktemp("datasets")
    miniatures.write_all(root)
    shutil.copytree(jhmdb_folder, root / "jhmdb_sentences")
    move = shutil.copytree(motions_folder, root / "MOVE_release")
    shutil.copy(move / "action_groups.json", move / "challenging_group.json")
    return root


@pytest.fixture
def benchmarks(benchmarks_root, monkeypatch):
    monkeypatch.setenv("DETECTRON2_DATASETS", str(benchmarks_root))
    return benchmarks_root


@pytest.fixture
def cotracker_folder(tmp_path_factory, monkeypatch):
    """A hub folder with CoTracker3's online interface, whose points drift right by its weight."""
    folder = tmp_path_factory.mktemp("cotracker")
    (folder / "hubconf.py").write_text(FAKE_COTRACKER)
    (folder / "checkpoints").mkdir()
    torch.save({"weight": torch.tensor([[0.5]])}, folder / "checkpoints/scaled_online.pth")
    monkeypatch.setenv("COTRACKER_HOME", str(folder))
    return folder


FAKE_COTRACKER = """
import torch

class Predictor(torch.nn.Module):
    step = 8

    def forward(self, video, is_first_step=False, queries=None):
        if is_first_step:
            self.points, self.start = queries[..., 1:], 0
            return None, None
        assert video.shape[1] <= 16 and video.dtype == torch.float32 and video.max() > 1
        frames, self.start = torch.arange(self.start + video.shape[1]), self.start + 8
        tracks = self.points[:, None] + frames[:, None, None] * self.model.weight * torch.eye(2)[0]
        return tracks, torch.ones(tracks.shape[:3], dtype=torch.bool)

def cotracker3_online(pretrained=True):
    predictor = Predictor()
    predictor.model = torch.nn.Linear(1, 1, bias=False)
    return predictor
"""
