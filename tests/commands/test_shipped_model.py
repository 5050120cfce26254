import pytest

from move_d2.trainer import DMATrainer
from tqf_d2.trainer import TQFTrainer
from vos_d2.data.shapes import Split, write_split


def test_tqf_shapes_understands_motion_on_new_videos(tmp_path):
    write_split(Split(seed=101, scenes=16), tmp_path / "clips")
    settings = ["MODEL.WEIGHTS", "tqf_shapes", "OUTPUT_DIR", str(tmp_path)]
    cfg = TQFTrainer.load_config("tqf_tiny", [*settings, "DATASETS.TEST", str(tmp_path / "clips")])
    scores = TQFTrainer.evaluate_checkpoint(cfg)["referring"]
    # Blind to the order of frames, or to the named neighbour, a model stays near 50.
    assert min(scores[name] for name in ("J&F", "J&F reversal", "J&F relation", "N-Acc")) > 75


@pytest.mark.parametrize("control", ["none", "reversed"])
def test_dma_shapes_finds_motions_that_it_never_saw(control, motions_folder, tmp_path):
    settings = f"MODEL.WEIGHTS dma_shapes EPISODES.TEST.COUNT 40 EPISODES.TEST.CONTROL {control}"
    folders = ["OUTPUT_DIR", str(tmp_path), "DATASETS.TEST", str(motions_folder)]
    cfg = DMATrainer.load_config("dma_tiny", [*settings.split(), *folders])
    scores = DMATrainer.evaluate_checkpoint(cfg)["few_shot"]
    assert min(scores["J&F"], scores["T-Acc"]) > 70
