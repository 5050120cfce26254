"""tools/ablate.py, on runs of two steps."""

import json
import weakref
from statistics import fmean, stdev

import pytest
import torch
from PIL import Image
from vos_tools import ablate, ablation
from vos_tools.ablation.runs import Runs
from vos_tools.ablation.studies import STUDIES

from vos_d2 import model_zoo
from vos_d2.engine.stored_config import flatten


@pytest.fixture
def study(call, capsys):
    def study(name, data, output, options, steps=2):
        settings = ["DATASETS.TRAIN", data, "DATASETS.TEST", data, "SOLVER.MAX_ITER", steps]
        settings += ["SOLVER.WARMUP_ITERS", 0] + ["EPISODES.TEST.COUNT", 12] * (name == "dma")
        call(ablate, name, *settings, "--output", output, *options.split())
        return capsys.readouterr().out

    return study


def weights(path):
    return torch.load(path)["model"]


@pytest.mark.parametrize("name", STUDIES)
def test_every_row_is_another_model(name, tmp_path):
    runs = Runs(STUDIES[name], tmp_path, ())
    configs = [flatten(runs.run_config(row, 0)) | {"OUTPUT_DIR": ""} for row in runs.study.rows]
    assert len(set(map(str, configs))) == len(configs)


def test_a_run_is_the_same_with_or_without_company(study, shapes_folder, tmp_path):
    study("tqf", shapes_folder, tmp_path / "both", "--rows full text_queries --seeds 0")
    study("tqf", shapes_folder, tmp_path / "one", "--rows text_queries --seeds 0")
    shared, alone = (
        weights(tmp_path / name / "tqf/text_queries/0/model_final.pth") for name in ("both", "one")
    )
    torch.testing.assert_close(shared, alone, rtol=0, atol=0)
    first = weights(model_zoo.get_checkpoint_file("tqf_shapes"))
    for part, frozen in {"pixel_decoder": True, "frame_decoder": False}.items():
        assert all(torch.equal(shared[key], first[key]) for key in shared if part in key) == frozen


def test_finished_runs_are_tabulated_and_kept_until_settings_change(
    study, motions_folder, tmp_path
):
    printed = study("dma", motions_folder, tmp_path, "--rows full --seeds 0 1 --plot")
    paths = tmp_path.glob("dma/full/*/inference/*/metrics.json")
    scores = [json.loads(path.read_text())["Match-Acc"] for path in paths]
    assert f"| {fmean(scores):.1f} ± {stdev(scores):.1f} |" in printed
    assert Image.open(tmp_path / "prototypes.png").width > 400

    assert "Training" not in study("dma", motions_folder, tmp_path, "--rows full --seeds 1")
    assert "Training" in study("dma", motions_folder, tmp_path, "--rows full --seeds 1", steps=1)
    assert (tmp_path / "dma/full/1/earlier_1/model_final.pth").exists()


def test_features_in_bfloat16_are_shared_too(study, motions_folder, tmp_path):
    printed = study(
        "dma", motions_folder, tmp_path, "TEST.PRECISION bfloat16 --rows full --seeds 0"
    )
    assert "| `full` |" in printed


def test_an_unknown_row_is_named(call, capsys):
    with pytest.raises(SystemExit):
        call(ablate, "tqf", "--rows", "no_such")
    assert "no row no_such" in capsys.readouterr().err


def test_one_seeds_features_are_held_at_a_time(study, motions_folder, tmp_path, monkeypatch):
    caches, held = [], []
    sharing_trainer = ablation.runs.sharing_trainer

    def watch(base, study, cache):
        held.append(sum(ref().budget - ref().room for ref in caches if ref()))
        caches.append(weakref.ref(cache))
        return sharing_trainer(base, study, cache)

    monkeypatch.setattr(ablation.runs, "sharing_trainer", watch)
    study("dma", motions_folder, tmp_path, "--rows full --seeds 0 1")
    assert held == [0, 0]
