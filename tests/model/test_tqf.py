"""The whole model, built by Detectron2."""

import subprocess
import sys
from dataclasses import fields

import numpy as np
import pytest
import torch
from detectron2.modeling import build_model

from tqf_d2.data.mapper import ClipMapper
from tqf_d2.data.mevis import load_mevis
from tqf_d2.modeling import text as text_module
from tqf_d2.modeling.departures import Departures, Parts
from tqf_d2.trainer import TQFTrainer

SWITCHES = [f"MODEL.TQF.DEPARTURES.{field.name.upper()}" for field in fields(Departures)]
PARTS = [f"MODEL.TQF.PARTS.{field.name.upper()}" for field in fields(Parts)]


def build(*overrides):
    torch.manual_seed(0)
    return build_model(
        TQFTrainer.load_config(
            "tqf_tiny", ["MODEL.DEVICE", "cpu", "TEST.PRECISION", "float32", *overrides]
        )
    )


@pytest.fixture(scope="module")
def mapper():
    return ClipMapper.from_config(TQFTrainer.load_config("tqf_tiny"))


@pytest.fixture
def clip(shapes_folder, mapper):
    return mapper.for_training(load_mevis(shapes_folder)[0], np.random.default_rng(0))


@pytest.fixture(scope="module")
def clips(shapes_folder, mapper):
    """One of motions and one of relations: attention with no word to choose has no gradient."""
    records = load_mevis(shapes_folder)[:3:2]
    return [mapper.for_training(record, np.random.default_rng(0)) for record in records]


@pytest.fixture(scope="module")
def model():
    model = build()
    for parameter in model.parameters():  # wake the branches that start at zero
        if parameter.requires_grad:
            parameter.data += 0.03 * torch.randn_like(parameter)
    return model


def test_the_papers_config_turns_every_departure_off():
    departures = TQFTrainer.load_config("Base-TQF-paper").MODEL.TQF.DEPARTURES
    assert len(departures) == len(SWITCHES)
    assert not any(departures.values())


@pytest.mark.parametrize(
    "off",
    [[], SWITCHES, *([key] for key in SWITCHES + PARTS), *([*SWITCHES, key] for key in PARTS)],
    ids=str,
)
def test_every_trainable_parameter_gets_a_gradient(clips, off):
    model = build(*[part for switch in off for part in (switch, "False")])
    trainable = {name: p for name, p in model.named_parameters() if p.requires_grad}
    optimizer = torch.optim.Adam(trainable.values())
    for _ in range(2):  # the first step opens the branches that start at zero
        optimizer.zero_grad()
        sum(model(clips).values()).backward()
        optimizer.step()
    assert [name for name, p in trainable.items() if p.grad is None or not p.grad.any()] == []
    assert all(p.grad.isfinite().all() for p in trainable.values())


def test_text_features_eq_1(model, mapper, monkeypatch):
    monkeypatch.setattr(text_module, "CACHED_SENTENCES", 1)
    encoder = model.network.text_encoder.train()
    tokens = [mapper.tokenizer(s) for s in ("bear", "a dog walking left beside a car")]
    text = encoder(tokens)
    assert len(encoder._cache) == 1
    for s, expression in enumerate(tokens):
        words = encoder.projection(encoder.language_model(expression.token_ids[None])[0][0])
        for group, mask in zip(
            (text.static, text.relational, text.motion), expression.groups.T, strict=True
        ):
            expected = torch.cat([words[mask], words.mean(0, keepdim=True)])
            torch.testing.assert_close(text.words[s, group[s]], expected, atol=1e-4, rtol=0)


def test_a_sentence_does_not_depend_on_its_batch_or_on_the_pass_sizes(model, clip, mapper):
    network = model.eval().network
    tokens = [mapper.tokenizer(s) for s in ("star", "going left", "the one next to a red square")]
    together = network(clip["frames"], torch.linspace(0, 1, len(clip["frames"])), tokens).candidates
    apart, _ = network.infer(clip["frames"], [network.text_encoder([t]) for t in tokens], 2)
    assert (together.logits[0] - together.logits[1]).abs().max() > 1e-2
    for field in ("logits", "mask_embeddings"):
        joined = torch.cat([getattr(alone, field) for alone in apart])
        torch.testing.assert_close(joined, getattr(together, field), atol=1e-4, rtol=1e-4)


def test_loss_weights_eq_17(clip):
    def losses(*overrides):
        return build(*overrides)([clip])

    prefix = "MODEL.TQF.LOSS."
    paper = losses()
    changed = losses(
        *f"{prefix}VIDEO_WEIGHT 2 {prefix}FRAME_WEIGHT 3 {prefix}CONSISTENCY_WEIGHT 2".split()
    )
    factors = {"video": 2, "frame": 3, "consistency": 2 / 0.5, "tracks": 1}
    for name, loss in paper.items():
        assert loss > 0
        torch.testing.assert_close(changed[name], factors[name.split("_")[1]] * loss)


@pytest.mark.parametrize("case", ["one frame", "no target", "no object", "tiny frames", "bf16"])
def test_unusual_clips_train_and_segment(model, clip, case):
    if case == "one frame":
        clip |= {key: clip[key][:1] for key in ("frames", "times", "labelled")} | {
            "masks": clip["masks"][:, :1]
        }
    elif case == "no target":
        clip["referred"][:] = False
    elif case == "no object":
        clip |= {"masks": clip["masks"][:0], "referred": clip["referred"][:, :0]}
    elif case == "tiny frames":
        clip |= {key: clip[key][..., :9, :33] for key in ("frames", "masks")}
    with torch.autocast("cpu", enabled=case == "bf16"):
        loss = sum(model.train()([clip]).values())
        results = model.eval()([clip | {"size": (37, 51)}])[0]
    loss.backward()
    assert all(p.grad.isfinite().all() for p in model.parameters() if p.grad is not None)
    assert {np.asarray(r.masks).shape for r in results} == {(len(clip["frames"]), 37, 51)}


def test_the_network_imports_without_detectron2_spacy_or_numba():
    script = """
import sys
sys.modules.update(detectron2=None, spacy=None, numba=None)
import move_d2.modeling.network, tqf_d2.modeling.assembly, vos_tools.timing.cases
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
