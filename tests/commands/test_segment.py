"""The predictors and segment.py."""

import json
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pytest
import torch
from PIL import Image
from vos_tools import model, segment

from move_d2 import Box, Click, DMAPredictor
from move_d2.data.move import load_move
from move_d2.data.spreading import spread
from move_d2.trainer import DMATrainer
from tqf_d2 import TQFPredictor
from tqf_d2.data.mevis import load_mevis
from tqf_d2.trainer import TQFTrainer
from vos_d2.data.results import write_mask_folder
from vos_d2.data.shapes.render import render
from vos_d2.data.shapes.scene import Actor, Look, Scene
from vos_d2.data.video import FrameArray
from vos_d2.data.writing import write_timed_video
from vos_d2.errors import UserError
from vos_d2.evaluation import j_and_f

SIZE = (96, 128)


@pytest.fixture(scope="module")
def tqf():
    return TQFPredictor("tqf_shapes")


@pytest.fixture(scope="module")
def dma():
    return DMAPredictor("dma_shapes")


def drifting(length, hidden=()):
    """A red star that sways, among other shapes."""
    actors = []
    for n, look in enumerate([("red", "star"), ("blue", "star"), ("red", "circle")]):
        x = 0.65 + 0.4 * np.sin(np.arange(length) / 9 + 2 * n)
        x[list(hidden) if n == 0 else []] = 9
        path = np.stack([x, np.full(length, 0.2 + 0.3 * n), np.ones(length)], 1)
        actors.append(Actor(Look(*look, 0.11, n), None, path))
    frames, masks = render(Scene(tuple(actors)), SIZE, False, np.random.default_rng(0))
    return frames, masks[0]


def pngs(folder):
    return np.stack([np.asarray(Image.open(path)) for path in sorted(folder.iterdir())])


def test_sentences_give_the_same_masks_through_every_interface(tqf, shapes_folder, tmp_path, call):
    record = load_mevis(shapes_folder)[0]
    video, sentences = record["frames"].folder, [e.text for e in record["expressions"]]
    options = [part for sentence in sentences for part in ("--text", sentence)]
    call(segment, video, *options, "--model", "tqf_shapes", "--output", tmp_path)
    [clip] = next(iter(TQFTrainer.build_test_loader(tqf.cfg, str(shapes_folder))))
    [expected] = TQFTrainer.load_model(tqf.cfg, "tqf_shapes")([clip])
    assert any(result.found for result in expected)

    kept = tqf.keep(np.stack(list(record["frames"])))
    for results in (tqf(video, sentences), tqf(kept, sentences), tqf(kept, sentences)):
        assert [r.masks for r in results] == [r.masks for r in expected]
    listed = json.loads((tmp_path / "result.json").read_text())["results"]
    for index, (entry, result) in enumerate(zip(listed, expected, strict=True)):
        masks = np.asarray(result.masks)
        assert np.array_equal(pngs(tmp_path / f"masks/{index}"), 255 * masks)
        assert (entry["prompt"], entry["found"]) == (sentences[index], result.found)
        shown = [t for first, last in entry["frames"] for t in range(first, last + 1)]
        assert shown == np.flatnonzero(masks.any((1, 2))).tolist()


def test_examples_give_the_same_masks_through_every_interface(dma, motions_folder, tmp_path, call):
    episodes = (e for [e] in DMATrainer.build_test_loader(dma.cfg, str(motions_folder)))
    episode = next(e for e in episodes if dma.model([e])[0][0].found)
    [expected], trial = dma.model([episode]), episode["trial"].episode
    prompts = []
    for n, (shot,) in enumerate(way.shots for way in trial.ways):
        masks = shot.video.action_masks(shot.action, shot.video.annotation.read(SIZE), SIZE)
        write_mask_folder(tmp_path / str(n), masks)
        prompts.append((shot.video.frames.folder, tmp_path / str(n)))
    options = [part for prompt in prompts for part in ("--example", *prompt)]
    video = trial.query.frames.folder
    call(segment, video, *options, "--model", "dma_shapes", "--output", tmp_path)
    for index, (ours, result) in enumerate(zip(dma(video, prompts), expected, strict=True)):
        assert ours.masks == result.masks
        assert np.array_equal(pngs(tmp_path / f"masks/{index}") > 0, result.masks)


def test_an_example_finds_the_same_whatever_else_is_asked(dma, motions_folder):
    video = load_move(motions_folder).videos[0]
    example = dma.example(video.frames, video.annotation.read(SIZE)[0])
    first, second, both = dma(video.frames, [example, example, [example, example]])
    assert first.found and first.masks == second.masks == both.masks


def test_a_kept_video_is_encoded_once(tqf, dma, monkeypatch):
    frames, masks = drifting(12)
    for predictor, prompts in [(tqf, ["a star"]), (dma, [dma.example(frames, masks)])]:
        [first] = predictor(kept := predictor.keep(frames), prompts)
        monkeypatch.setattr(predictor.model.network.encoder, "forward", None)
        assert predictor(kept, prompts) == [first]
    with pytest.raises(UserError, match="Another predictor"):
        tqf(kept, ["a star"])


def test_a_hidden_object_is_empty_meanwhile_and_found_again(tqf):
    frames, truth = drifting(220, hidden=range(60, 160))
    [result] = tqf(frames, ["the red star"])
    scores = np.mean(j_and_f(result.masks, truth), 0)
    assert scores[:60].mean() > 0.85 and scores[160:].mean() > scores[:60].mean() - 0.05
    assert not any(result.masks.codes[60:160])


@pytest.mark.parametrize("length", [1, 2])
def test_the_shortest_videos_at_an_odd_size(tqf, dma, length):
    frames, masks = (x[:, :95, :77] for x in drifting(length))
    for [result] in (tqf(frames, "the red star"), dma(frames, [(frames, masks)])):
        assert result.masks.shape == masks.shape and 0 <= result.score <= 1


@pytest.mark.parametrize("mark", [Click(62, 19), Box(47, 4, 78, 34)])
def test_a_click_or_a_box_is_spread_over_the_clip(mark):
    frames, truth = drifting(3)
    masks = spread(mark, FrameArray(frames), 1, torch.device("cpu"))
    assert j_and_f(masks, truth)[0][:2].min() > 0.7 and masks.codes[2] is None


def test_the_overlay_keeps_the_timing_and_nothing_is_overwritten_unasked(tmp_path, call, capsys):
    starts, video = [0, 0.04, 0.5, 0.54], tmp_path / "mon été.mp4"
    write_timed_video(video, zip(drifting(4)[0], starts, [0.04] * 4, strict=True))
    command = [video, "--text", "the green square", "--model", "tqf_shapes", "--output", tmp_path]
    call(segment, *command, "--text", "the red star")
    assert "'the green square': not found" in capsys.readouterr().out
    with av.open(tmp_path / "overlay.mp4") as overlay:
        assert [frame.time for frame in overlay.decode(video=0)] == pytest.approx(starts)
    with pytest.raises(SystemExit, match="2"):
        call(segment, *command)
    with pytest.raises(SystemExit, match="2"):
        call(segment, tmp_path / "overlay.mp4", *command[1:], "--overwrite")
    assert (tmp_path / "masks/1").exists()
    call(segment, *command, "--overwrite")
    assert [path.name for path in (tmp_path / "masks").iterdir()] == ["0"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--text", "x" * 501], "501 characters"),
        (["--text", "a star", "--model", "dma_shapes"], "takes no sentences"),
        (["--example", "clip", "empty"], "all empty"),
        (["--example", "clip", "short"], "one mask of its size for each frame"),
        (["--example", "clip", "small"], "Save it at the frame's size"),
        (["--example", "clip", "click:500,3"], "outside the frame"),
        (["--example", "clip", "click:5,3,2"], "no frame 2"),
        (["--example", "clip", "box:5,3"], "Write click:X,Y"),
    ],
)
def test_a_mistake_is_named_and_leaves_nothing(
    arguments, message, tmp_path, call, capsys, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    for name, count, side, shade in [
        ("clip", 2, 32, 9),
        ("empty", 2, 32, 0),
        ("short", 1, 32, 1),
        ("small", 2, 16, 1),
    ]:
        Path(name).mkdir()
        for t in range(count):
            Image.new("L", (side, side), shade).save(f"{name}/{t}.png")
    with pytest.raises(SystemExit, match="2"):
        call(segment, "clip", *arguments, "--output", "out")
    assert message in capsys.readouterr().err and not list(Path("out").glob("*"))


def test_the_exported_encoders_give_the_same_features(tqf, dma, tmp_path, call):
    frames = torch.from_numpy(drifting(3)[0]).permute(0, 3, 1, 2).contiguous()
    for name, predictor in {"tqf_shapes": tqf, "dma_shapes": dma}.items():
        call(model, "export", name, "--shape", 3, *SIZE, "--output", tmp_path / f"{name}.pt2")
        exported = torch.export.load(tmp_path / f"{name}.pt2").module()
        expected = predictor.model.network.encoder.named_features(frames)
        torch.testing.assert_close(exported(frames), expected, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize(
    "command", ["ablate", "app", "benchmark", "dataset", "model", "search", "segment", "train_net"]
)
def test_help_waits_for_no_large_library(command):
    script = Path(segment.__file__).with_name(f"{command}.py")
    done = subprocess.run([sys.executable, "-Ximporttime", script, "--help"], capture_output=True)
    assert b"usage" in done.stdout and b"numpy" not in done.stderr
