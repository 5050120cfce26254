"""tools/train_net.py, as users call it."""

import copy
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
import yaml
from detectron2.checkpoint import DetectionCheckpointer
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tqf_d2.trainer import TQFTrainer
from vos_d2.engine.checkpoint import VideoCheckpointer
from vos_d2.engine.scoring import metrics_file

ROOT = Path(__file__).parents[2]


def arguments(output, data, *more, config="tqf_tiny"):
    settings = ["OUTPUT_DIR", output, "DATASETS.TRAIN", data, "DATASETS.TEST", data]
    settings += "SOLVER.MAX_ITER 4 SOLVER.WARMUP_ITERS 1 SOLVER.CHECKPOINT_PERIOD 2".split()
    return [
        "--config-file",
        str(ROOT / "configs" / f"{config}.yaml"),
        *map(str, [*settings, *more]),
    ]


@pytest.fixture(scope="module")
def trained(tmp_path_factory, shapes_folder):
    output = tmp_path_factory.mktemp("output")
    command = [sys.executable, ROOT / "tools/train_net.py"]
    subprocess.run(
        [*command, *arguments(output, shapes_folder, "DATALOADER.NUM_WORKERS", 1)], check=True
    )
    return output


def scores(output, data):
    return json.loads(metrics_file(output, str(data)).read_text())


def test_checkpoint_format(trained):
    checkpoint = torch.load(trained / "model_final.pth", weights_only=True)
    assert checkpoint["format_version"] == 1
    assert yaml.safe_load(checkpoint["config"])["MODEL"]["TQF"]["DIM"] == 64
    assert not any("language_model" in key for key in checkpoint["model"])

    model = TQFTrainer.build_model(TQFTrainer.load_config(trained / "config.yaml"))
    DetectionCheckpointer(model).load(str(trained / "model_final.pth"))
    loaded = model.state_dict()
    assert all(torch.equal(loaded[key].cpu(), value) for key, value in checkpoint["model"].items())


def test_tensorboard_has_losses_and_pictures(trained):
    tags = EventAccumulator(str(trained)).Reload().Tags()
    assert {"loss_frame_dice", "loss_video_class", "loss_consistency"} <= set(tags["scalars"])
    assert tags["images"] == ["predictions"]


def test_eval_only_scores_the_last_checkpoint(trained, shapes_folder, run):
    after_training = scores(trained, shapes_folder)
    assert {"J", "F", "J&F", "T-Acc", "N-Acc", "protocol", "weights_sha256"} <= set(after_training)
    shutil.rmtree(trained / "inference")
    run([*arguments(trained, shapes_folder), "--eval-only"])
    assert scores(trained, shapes_folder) == after_training
    assert "evaluating the last checkpoint" in (trained / "log.txt").read_text()


def test_resume_restores_the_optimizer(trained, shapes_folder, tmp_path, run):
    shutil.copy(trained / "model_0000001.pth", tmp_path)
    (tmp_path / "last_checkpoint").write_text("model_0000001.pth")
    run(["--resume", *arguments(tmp_path, shapes_folder, "DATASETS.TEST", "()")])
    trainer = torch.load(tmp_path / "model_final.pth")["trainer"]
    assert {
        state["step"].item() for state in trainer["_trainer"]["optimizer"]["state"].values()
    } == {4}


def test_a_fresh_start_keeps_the_earlier_run(trained, jhmdb_folder, tmp_path, run):
    output = shutil.copytree(trained, tmp_path / "output")
    run(arguments(output, jhmdb_folder, "SOLVER.MAX_ITER", 2))
    for name in ("model_final.pth", "config.yaml"):
        assert (output / "earlier_1" / name).read_bytes() == (trained / name).read_bytes()
        assert (output / name).read_bytes() != (trained / name).read_bytes()
    assert {"mAP", "oIoU", "mIoU", "P@0.5"} <= set(scores(output, jhmdb_folder))


@pytest.mark.skipif(torch.cuda.device_count() == 1, reason="each process would need a GPU")
def test_two_processes_train_one_model_and_share_its_evaluation(shapes_folder, tmp_path, run):
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    command = arguments(tmp_path, shapes_folder)
    subprocess.run([*torchrun, ROOT / "tools/train_net.py", *command], check=True, timeout=300)
    together = scores(tmp_path, shapes_folder)
    run(["--eval-only", *command])
    assert scores(tmp_path, shapes_folder) == pytest.approx(together, abs=0.1)


def test_full_width_model_trains_and_leaves_its_frozen_backbone_out(jhmdb_folder, tmp_path, run):
    small = "SOLVER.MAX_ITER 1 SOLVER.WARMUP_ITERS 0 MODEL.BACKBONE.FREEZE_AT 5".split()
    run(arguments(tmp_path, jhmdb_folder, *small, "DATASETS.TEST", "()", config="tqf_R50"))
    weights = torch.load(tmp_path / "model_final.pth")["model"]
    assert weights["network.appearance_queries.initial"].shape == (16, 256)
    assert not any(".backbone." in key for key in weights)

    cfg = TQFTrainer.load_config(tmp_path / "config.yaml")
    model = TQFTrainer.build_model(cfg)
    backbone = model.network.encoder.backbone
    from_hub = copy.deepcopy(backbone.state_dict())
    for checkpointer in VideoCheckpointer(model, cfg), DetectionCheckpointer(model):
        checkpointer.load(str(tmp_path / "model_final.pth"))
        torch.testing.assert_close(backbone.state_dict(), from_hub, rtol=0, atol=0)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (
            "SOLVER.MAX_ITERS 3",
            "Unknown config key SOLVER.MAX_ITERS. Did you mean SOLVER.MAX_ITER?",
        ),
        ("SOLVER.MAX_ITER many", "takes a value like"),
        ("SOLVER.MAX_ITER", "KEY VALUE pairs"),
        ("MODEL.TQF.DIM 50", "MODEL.TQF.DIM"),
        ("INPUT.FRAMES_PER_CLIP 0", "INPUT.FRAMES_PER_CLIP"),
        ("--num-gpus 99", "--num-gpus is 99"),
        ("--config-file nowhere.yaml", "Cannot read the config nowhere.yaml"),
        ("DATASETS.TRAIN shapes", "No dataset 'shapes'"),
        ("DATASETS.TEST jhmdb_val", "DETECTRON2_DATASETS"),
        ("--eval-only", "no checkpoint"),
        ("--eval-only MODEL.WEIGHTS nowhere.pth", "nowhere.pth does not exist"),
        ("--eval-only MODEL.WEIGHTS README.md", "as a checkpoint"),
        ("--eval-only MODEL.WEIGHTS tqf_shapes MODEL.TQF.DIM 32", "does not fit"),
    ],
)
def test_mistakes_get_one_line(mistake, message, shapes_folder, tmp_path, run, capsys, monkeypatch):
    monkeypatch.setenv("DETECTRON2_DATASETS", str(tmp_path))
    monkeypatch.chdir(ROOT)
    with pytest.raises(SystemExit, match="2"):
        run(arguments(tmp_path, shapes_folder, *mistake.split()))
    assert message in capsys.readouterr().err.splitlines()[-1]


def test_a_frame_that_fails_in_a_worker_gives_no_traceback(shapes_folder, tmp_path):
    data = shutil.copytree(shapes_folder, tmp_path / "data")
    for frame in data.rglob("*.jpg"):
        frame.write_text("damaged")
    command = [sys.executable, ROOT / "tools/train_net.py"]
    command += arguments(tmp_path, data, "DATALOADER.NUM_WORKERS", 1)
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert "Cannot read the frame" in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stdout + done.stderr
