import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from vos_d2.engine.device import check_device

ROOT = Path(__file__).parents[2]


def test_a_wheel_installed_elsewhere_trains_and_segments(tmp_path, shapes_folder):
    source, site = tmp_path / "source", tmp_path / "site"
    clutter = shutil.ignore_patterns(".*", "*.egg-info", "build", "datasets", "output")
    shutil.copytree(ROOT, source, symlinks=True, ignore=clutter)
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--target"]
    subprocess.run([*pip, site, source], check=True)
    shutil.rmtree(source)
    assert not (site / "tools").exists()

    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}, "check": True}
    where = "from vos_d2 import model_zoo; print(model_zoo.get_config_file('tqf_tiny'))"
    found = subprocess.run([sys.executable, "-c", where], capture_output=True, text=True, **outside)
    assert found.stdout.startswith(str(site))
    settings = "MODEL.WEIGHTS tqf_shapes SOLVER.MAX_ITER 2 SOLVER.WARMUP_ITERS 1 DATASETS.TEST ()"
    command = [sys.executable, site / "bin/vos-train", "--config-file", "tqf_tiny"]
    subprocess.run([*command, *settings.split(), "DATASETS.TRAIN", shapes_folder], **outside)
    assert (tmp_path / "output/tqf_tiny/model_final.pth").exists()
    command = [sys.executable, site / "bin/vos-segment", shapes_folder / "JPEGImages/00000"]
    options = "--text star --model tqf_shapes --output masked".split()
    subprocess.run([*command, *options], **outside)
    assert (tmp_path / "masked/result.json").exists()


@pytest.mark.parametrize("listing", ["GPU 0: NVIDIA A100", "No devices found."])
def test_an_unused_gpu_is_announced(listing, tmp_path, monkeypatch, capsys):
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho '{listing}'\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    check_device("cpu")
    assert ("PRESENT BUT NOT USED" in capsys.readouterr().err) == listing.startswith("GPU")
