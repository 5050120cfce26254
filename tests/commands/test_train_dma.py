"""DMA through tools/train_net.py."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from vos_d2.engine.scoring import metrics_file

ROOT = Path(__file__).parents[2]
SCRIPT = ROOT / "tools/train_net.py"


def arguments(output, data, more=""):
    settings = ["OUTPUT_DIR", output, "DATASETS.TRAIN", data, "DATASETS.TEST", data]
    settings += "SOLVER.MAX_ITER 2 SOLVER.WARMUP_ITERS 1 EPISODES.TEST.COUNT 12".split()
    return ["--config-file", "dma_tiny", *map(str, settings), *more.split()]


def scores(output, data):
    return json.loads(metrics_file(output, str(data)).read_text())


@pytest.fixture(scope="module")
def trained(tmp_path_factory, motions_folder):
    output = tmp_path_factory.mktemp("output")
    subprocess.run([sys.executable, SCRIPT, *arguments(output, motions_folder)], check=True)
    return output


def test_training_ends_with_scores_that_eval_only_repeats(trained, motions_folder, run):
    after_training = scores(trained, motions_folder)
    names = [
        name + suffix for name in ("J&F", "T-Acc", "N-Acc") for suffix in ("", " MOVE", " ci95")
    ]
    assert set(names) <= set(after_training)
    assert EventAccumulator(str(trained)).Reload().Tags()["images"] == ["predictions"]
    shutil.rmtree(trained / "inference")
    run(arguments(trained, motions_folder, "--eval-only"))
    assert scores(trained, motions_folder) == after_training


@pytest.mark.skipif(torch.cuda.device_count() == 1, reason="each process would need a GPU")
def test_two_processes_score_the_same_episodes(motions_folder, tmp_path, run):
    command = arguments(tmp_path, motions_folder, "--eval-only MODEL.WEIGHTS dma_shapes")
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    subprocess.run([*torchrun, SCRIPT, *command], check=True, timeout=300)
    together = scores(tmp_path, motions_folder)
    shutil.rmtree(tmp_path / "inference")
    run(command)
    assert scores(tmp_path, motions_folder) == pytest.approx(together, abs=0.01)


def test_one_model_for_each_fold(trained, motions_folder, tmp_path, run):
    shutil.copy(trained / "model_final.pth", tmp_path / "0.pth")
    run(arguments(tmp_path, motions_folder, "EPISODES.TEST_FOLDS 1"))
    shutil.copy(tmp_path / "model_final.pth", tmp_path / "1.pth")
    alone = [scores(output, motions_folder)["J&F"] for output in (trained, tmp_path)]
    both = f"--eval-only EPISODES.TEST_FOLDS [0,1] MODEL.WEIGHTS {tmp_path}/{{fold}}.pth"
    run(arguments(tmp_path, motions_folder, both))
    together = scores(tmp_path, motions_folder)
    assert [together["J&F fold 0"], together["J&F fold 1"]] == pytest.approx(alone)
    assert together["J&F"] == pytest.approx(sum(alone) / 2)


def test_the_oracles(motions_folder, tmp_path, run):
    def with_oracle(name):
        more = f"--eval-only MODEL.WEIGHTS dma_shapes MODEL.DMA.TEST.ORACLE {name}"
        run(arguments(tmp_path, motions_folder, more))
        return scores(tmp_path, motions_folder)

    motion, mask = with_oracle("motion"), with_oracle("mask")
    assert motion["T-Acc"] == motion["N-Acc"] == mask["N-Acc"] == 100
    assert mask["J"] == mask["F"] > motion["J"]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("EPISODES.TEST_FOLDS 4", "holds 4, but the dataset has folds 0 to 3"),
        ("EPISODES.TEST_FOLDS [0,1,2,3]", "Leave a fold to train on"),
        ("EPISODES.TEST.SHOTS 30", "has too few videos"),
        ("EPISODES.TEST.WAYS 13", "13-way episodes need 13 classes"),
        ("EPISODES.TEST.CONTROL frozen", "Make it one of: none, still, reversed"),
        ("MODEL.DMA.MOTION_CLASSES 3", "the data has 36"),
        ("DATASETS.TRAIN shapes_train", "No few-shot dataset 'shapes_train'"),
        ("--eval-only MODEL.WEIGHTS dma_shapes EPISODES.TEST_FOLDS 1", "would not be few-shot"),
        ("--eval-only MODEL.WEIGHTS tqf_shapes", "does not fit"),
    ],
)
def test_mistakes_get_one_line(mistake, message, motions_folder, tmp_path, run, capsys):
    with pytest.raises(SystemExit, match="2"):
        run(arguments(tmp_path, motions_folder, mistake))
    assert message in capsys.readouterr().err.splitlines()[-1]
