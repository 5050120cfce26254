import hashlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from move_d2 import DMAPredictor
from move_d2.trainer import DMATrainer
from tqf_d2 import TQFPredictor
from tqf_d2.trainer import TQFTrainer
from vos_d2 import model_zoo
from vos_d2.data.people.dataset import list_clips
from vos_d2.data.people.scenes import side_by_side
from vos_d2.data.shapes import Split, write_split
from vos_d2.data.video import open_video
from vos_d2.evaluation import j_and_f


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


@pytest.fixture(scope="module")
def defaults():
    return TQFPredictor(), DMAPredictor()


def test_the_defaults_take_the_shortest_and_smallest_video(defaults):
    frames = np.random.default_rng(0).integers(256, size=(1, 31, 45, 3), dtype=np.uint8)
    masks = frames[..., 0] > 127
    for predictor, prompt in zip(defaults, ["a man waving", (frames, masks)], strict=True):
        [result] = predictor(frames, [prompt])
        assert result.masks.shape == masks.shape and 0 <= result.score <= 1


def test_tqf_people_finds_a_person_in_other_footage(defaults, sample_data):
    folder, shown = sample_data / "davis_clips", range(0, 40, 8)
    frames = np.stack(list(open_video(folder / "parkour.mp4").read(shown)))
    truth = np.stack([Image.open(folder / f"parkour/{t:05d}.png") for t in shown]) > 0
    man, golfer = defaults[0](frames, ["the person", "a man playing golf"])
    assert j_and_f(man.masks, truth)[0].mean() > 0.6 and not golfer.found


def test_the_defaults_pick_the_golfer_of_two_people(defaults, sample_data):
    clips = list_clips(sample_data / "jhmdb", "dev")
    golfers = {clip.source: clip for clip in clips if clip.action == "golf"}.values()
    example, golfer, *_ = (clip.scene(4) for clip in golfers)
    pair = side_by_side(next(clip for clip in clips if clip.action == "clap").scene(4), golfer)
    prompts = "the man playing golf", (example.frames, example.people[0].masks)
    for predictor, prompt in zip(defaults, prompts, strict=True):
        [result] = predictor(pair.frames, [prompt])
        assert j_and_f(result.masks, pair.people[1].masks)[0].mean() > 0.5


def test_the_model_zoo_page_has_each_files_hash():
    page = (Path(__file__).parents[2] / "docs/model_zoo.md").read_text()
    for name in model_zoo.checkpoint_names():
        contents = Path(model_zoo.get_checkpoint_file(name)).read_bytes()
        assert hashlib.sha256(contents).hexdigest()[:16] in page and len(contents) < 12e6
