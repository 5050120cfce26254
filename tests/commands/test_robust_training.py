"""Training that is killed, spread over processes, or fed bad samples. For both models."""

import json
import os
import random
import resource
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pytest
import torch
from vos_tools.architectures import find_trainer

from vos_d2.data.shapes import Split, write_split
from vos_d2.engine.scoring import metrics_file
from vos_d2.engine.step import AccumulatingStep
from vos_d2.evaluation.evaluator import RowEvaluator

SCRIPT = Path(__file__).parents[2] / "tools/train_net.py"
PATIENCE = 300  # seconds, after which a process is taken to hang


@dataclass
class Job:
    config: str
    data: Path
    own: str

    def arguments(self, output, more=""):
        settings = ["OUTPUT_DIR", output, "DATASETS.TRAIN", self.data, "DATASETS.TEST", "()"]
        small = "MODEL.DEVICE cpu INPUT.FRAMES_PER_CLIP 3 SOLVER.WARMUP_ITERS 0 VIS_PERIOD 0"
        return [
            "--config-file",
            self.config,
            *map(str, settings),
            *f"{small} {self.own} {more}".split(),
        ]

    def start(self, output, more="", launcher=(), **options):
        command = [sys.executable, *launcher, SCRIPT, *self.arguments(output, more)]
        return subprocess.Popen(command, start_new_session=True, **options)


@pytest.fixture(params=["tqf", "dma"])
def job(request, shapes_folder, motions_folder):
    if request.param == "tqf":
        return Job("tqf_tiny", shapes_folder, "INPUT.SENTENCES_PER_CLIP 3")
    return Job("dma_tiny", motions_folder, "EPISODES.TRAIN.SHOTS 1 EPISODES.TEST.COUNT 5")


def wait_for(process, folder, pattern):
    deadline = time.monotonic() + PATIENCE
    while not any(folder.glob(pattern)):
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.0005)


def last(folder):
    return torch.load(folder / (folder / "last_checkpoint").read_text(), weights_only=True)


def gradient(folder):
    """After one step, Adam's first moment is a tenth of it."""
    states = last(folder)["trainer"]["_trainer"]["optimizer"]["state"]
    return 10 * torch.cat([states[index]["exp_avg"].flatten() for index in sorted(states)])


def assert_near(actual, expected, tolerance=1e-4):
    assert (actual - expected).norm() < tolerance * expected.norm()


def test_a_run_that_is_killed_and_resumed_ends_with_identical_weights(job, tmp_path):
    more = "--resume SOLVER.MAX_ITER 16 SOLVER.CHECKPOINT_PERIOD 2 DATALOADER.NUM_WORKERS 1"
    whole, broken = tmp_path / "whole", tmp_path / "broken"
    undisturbed = job.start(whole, more)
    moments = [
        ("model_0000001.pth", random.Random(0).uniform(0, 0.2), signal.SIGKILL),
        (".model_0000007.pth.partial", 0, signal.SIGKILL),  # during a save
        ("model_0000009.pth", 0.01, signal.SIGTERM),
    ]
    for pattern, delay, how in moments:
        process = job.start(broken, f"{more} SOLVER.CHECKPOINTS_TO_KEEP 0")
        wait_for(process, broken, pattern)
        time.sleep(delay)
        os.killpg(process.pid, how)
        assert process.wait(PATIENCE) == (143 if how == signal.SIGTERM else -how)
    assert "Stopped by SIGTERM" in (broken / "log.txt").read_text()
    assert job.start(broken, more).wait(PATIENCE) == undisturbed.wait(PATIENCE) == 0
    assert last(broken)["iteration"] == 15
    torch.testing.assert_close(last(broken)["model"], last(whole)["model"], rtol=0, atol=0)


def test_any_number_of_processes_gives_the_same_gradient_and_scores(job, tmp_path, run):
    test = job.data
    if job.config == "tqf_tiny":  # one video, so that a rank has none
        write_split(Split(seed=5, scenes=1, frames=4, reversals=False), test := tmp_path / "one")
    more = (
        f"SOLVER.MAX_ITER 1 SOLVER.IMS_PER_BATCH 3 SOLVER.MAX_GRADIENT_NORM 0 DATASETS.TEST {test}"
    )
    more += " SOLVER.BASE_LR 1e-30 TEST.PRECISION float32 MODEL.WEIGHTS " + job.config.replace(
        "tiny", "shapes"
    )
    more += " EPISODES.TEST.COUNT 1" * (job.config == "dma_tiny")
    assert job.start(tmp_path / "two", f"--num-gpus 2 {more}").wait(PATIENCE) == 0
    run(job.arguments(tmp_path / "one_process", more))
    run(job.arguments(tmp_path / "recomputed", f"{more} SOLVER.CHECKPOINT_ACTIVATIONS True"))

    kind = find_trainer(job.config)
    cfg = kind.load_config(tmp_path / "two/config.yaml")
    model, loader, losses = (
        kind.load_model(cfg, cfg.MODEL.WEIGHTS).train(),
        kind.build_train_loader(cfg),
        [],
    )
    for clip in map(loader.sample, range(3)):
        torch.manual_seed(clip["seed"])
        losses.append(sum(model([clip]).values()))
    torch.stack(losses).mean().backward()  # the whole batch at once
    groups = kind.build_optimizer(cfg, model).param_groups
    expected = torch.cat([p.grad.flatten() for group in groups for p in group["params"]])
    scores = json.loads(metrics_file(tmp_path / "two", str(test)).read_text())
    for name in ("two", "one_process", "recomputed"):
        assert_near(gradient(tmp_path / name), expected)
        own = json.loads(metrics_file(tmp_path / name, str(test)).read_text())
        assert own == pytest.approx(scores, abs=0.01)


def test_two_machines_with_one_clip_between_them(motions_folder, tmp_path, run):
    job, more = Job("dma_tiny", motions_folder, ""), "SOLVER.MAX_ITER 1 SOLVER.IMS_PER_BATCH 1"
    with socket.create_server(("127.0.0.1", 0)) as free:
        url = f"tcp://127.0.0.1:{free.getsockname()[1]}"
    options = f"--num-machines 2 --dist-url {url} {more} --machine-rank"
    machines = [job.start(tmp_path / "two", f"{options} {rank}") for rank in range(2)]
    run(job.arguments(tmp_path / "one", more))
    assert [machine.wait(PATIENCE) for machine in machines] == [0, 0]
    assert_near(gradient(tmp_path / "two"), gradient(tmp_path / "one"))


def test_sigterm_to_the_launcher_saves_on_all_ranks(motions_folder, tmp_path):
    more = "--num-gpus 2 SOLVER.IMS_PER_BATCH 2 SOLVER.CHECKPOINT_PERIOD 1"
    process = Job("dma_tiny", motions_folder, "").start(tmp_path, more)
    wait_for(process, tmp_path, "last_checkpoint")
    process.terminate()
    assert process.wait(PATIENCE) == 143
    assert "Stopped by SIGTERM" in (tmp_path / "log.txt").read_text()


def test_a_full_disk_leaves_the_last_checkpoint(motions_folder, tmp_path, run):
    job = Job("dma_tiny", motions_folder, "")
    run(job.arguments(tmp_path, "SOLVER.MAX_ITER 1"))
    before = (tmp_path / "model_final.pth").read_bytes()
    process = job.start(
        tmp_path,
        "--resume SOLVER.MAX_ITER 2",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20)),
        stderr=subprocess.PIPE,
        text=True,
    )
    assert "Cannot write" in process.communicate(timeout=PATIENCE)[1].splitlines()[-1]
    assert (tmp_path / "model_final.pth").read_bytes() == before
    assert last(tmp_path)["iteration"] == 0 and not list(tmp_path.glob(".*partial"))


@pytest.mark.parametrize("precision", ["bfloat16", "float16"])
def test_mixed_precision_points_the_same_way(job, precision, tmp_path, run):
    more = f"SOLVER.MAX_ITER 1 SOLVER.BASE_LR 1e-30 SOLVER.AMP.PRECISION {precision}"
    run(job.arguments(tmp_path / "full", more))
    with pytest.MonkeyPatch.context() as patch:  # or its first steps are spent finding a scale
        patch.setattr(torch, "GradScaler", partial(torch.GradScaler, init_scale=8))
        run(job.arguments(tmp_path / "mixed", f"{more} SOLVER.AMP.ENABLED True"))
    full, mixed = gradient(tmp_path / "full"), gradient(tmp_path / "mixed")
    assert not torch.equal(full, mixed) and torch.cosine_similarity(full, mixed, 0) > 0.8


def test_steps_that_are_not_finite(job, tmp_path, run, monkeypatch, capsys):
    backward = AccumulatingStep._backward

    def spoilt(self, clip, report):
        backward(self, clip, report)
        if clip["index"] not in (0, 2):
            next(p for p in self.model.parameters() if p.requires_grad).grad.fill_(torch.nan)

    monkeypatch.setattr(AccumulatingStep, "_backward", spoilt)
    more = "SOLVER.IMS_PER_BATCH 1 SOLVER.MOST_SKIPPED_STEPS 1 SOLVER.CHECKPOINT_PERIOD 1"
    with pytest.raises(SystemExit, match="2"):
        run(job.arguments(tmp_path, more))
    assert "2 steps in a row were not finite" in capsys.readouterr().err
    checkpoint = last(tmp_path)
    assert all(value.isfinite().all() for value in checkpoint["model"].values())
    assert checkpoint["trainer"]["_trainer"]["optimizer"]["state"][0]["step"] == 2


def test_a_damaged_video_is_passed_over_in_training_only(job, tmp_path, run, capsys, monkeypatch):
    job.data, warnings = shutil.copytree(job.data, tmp_path / "data"), []
    monkeypatch.setattr("vos_d2.engine.step.logger.warning", warnings.append)
    for video in sorted(job.data.glob("*/*/"))[:: 3 if job.config == "tqf_tiny" else 13]:
        for frame in video.iterdir():
            frame.write_text("damaged")
    more = "SOLVER.MAX_ITER 8 SOLVER.IMS_PER_BATCH 2"
    run(job.arguments(tmp_path, more))
    assert warnings and all("Skipping the video 00" in warning for warning in warnings)
    test = f"--eval-only DATASETS.TEST {job.data}" + " EPISODES.TEST.COUNT 60" * (
        "dma" in job.config
    )
    for mistake in (test, f"{more} DATALOADER.MOST_DAMAGED_VIDEOS 0"):
        with pytest.raises(SystemExit, match="2"):
            run(job.arguments(tmp_path, mistake))
        assert "Cannot read the frame" in capsys.readouterr().err


def test_evaluation_goes_on_where_it_stopped_but_only_with_the_same_settings(
    job, tmp_path, run, monkeypatch
):
    scored, process = [], RowEvaluator.process

    def evaluate(more="", stop_after=None):
        def counted(self, inputs, outputs):
            if len(scored) == stop_after:
                raise KeyboardInterrupt
            scored.append(inputs[0]["index"])
            process(self, inputs, outputs)

        scored.clear()
        monkeypatch.setattr(RowEvaluator, "process", counted)
        weights = job.config.replace("tiny", "shapes")
        with suppress(KeyboardInterrupt):
            run(
                job.arguments(
                    tmp_path, f"--eval-only MODEL.WEIGHTS {weights} DATASETS.TEST {job.data} {more}"
                )
            )
        return scored[0], metrics_file(tmp_path, str(job.data)).read_text()

    _, whole = evaluate()
    run(job.arguments(tmp_path / "other", "SOLVER.MAX_ITER 1"))
    evaluate(stop_after=2)
    assert evaluate("INPUT.MIN_SIZE_TEST 64", 1)[0] == 0
    assert evaluate(f"MODEL.WEIGHTS {tmp_path}/other/model_final.pth", 1)[0] == 0
    assert evaluate() == (2, whole)


def test_a_checkpoint_is_its_own_config(job, tmp_path, run, capsys):
    heads = f"MODEL.{job.config[:3].upper()}.HEADS"
    run(job.arguments(tmp_path, f"SOLVER.MAX_ITER 1 {heads} 1"))
    path = tmp_path / "model_final.pth"
    with pytest.raises(SystemExit, match="2"):
        run(job.arguments(tmp_path, "--eval-only"))
    error = capsys.readouterr().err
    assert f"trained with {heads} 1" in error and f"--config-file {path}" in error
    run(["--config-file", path, "--eval-only", "OUTPUT_DIR", tmp_path, "DATASETS.TEST", job.data])
    assert metrics_file(tmp_path, str(job.data)).exists()
