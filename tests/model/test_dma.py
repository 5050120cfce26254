"""The DMA meta-architecture, with random weights."""

import dataclasses

import pytest
import torch

from move_d2.modeling.departures import Departures
from move_d2.modeling.inputs import Example
from move_d2.trainer import DMATrainer
from vos_d2.errors import UserError

SWITCHES = [f"MODEL.DMA.DEPARTURES.{f.name.upper()} False" for f in dataclasses.fields(Departures)]


def build(*settings):
    torch.manual_seed(0)
    cfg = DMATrainer.load_config("dma_tiny", " ".join(settings).split())
    return cfg, DMATrainer.build_model(cfg)


def frames(length, size=(40, 56)):
    return torch.randint(256, (length, 3, *size), dtype=torch.uint8)


def example(length, size=(40, 56)):
    masks = torch.rand(length, *size) < 0.3
    return Example(frames(length, size), masks, torch.linspace(0, 1, length))


@pytest.mark.parametrize(
    "settings",
    [
        "",
        *SWITCHES,
        " ".join(SWITCHES),
        "MODEL.DMA.MOTION_EXTRACTOR mask_pooling",
        "MODEL.DMA.MOTION_EXTRACTOR none",
        "MODEL.DMA.APPEARANCE False",
        "EPISODES.TRAIN.WAYS 1 EPISODES.SUPPORT_FRAMES 1 EPISODES.FRAME_SAMPLING move",
    ],
)
def test_every_parameter_takes_part_in_training(settings, motions_folder):
    cfg, model = build(settings, f"DATASETS.TRAIN {motions_folder} EPISODES.TRAIN.SHOTS 1")
    losses = model([DMATrainer.build_train_loader(cfg).sample(0)])
    sum(losses.values()).backward()
    for name, parameter in model.named_parameters():
        assert parameter.grad is not None and parameter.grad.isfinite().all(), name


@pytest.mark.parametrize(("ways", "shots", "length"), [(1, 1, 1), (5, 1, 2), (2, 3, 17)])
@torch.no_grad()
def test_any_ways_shots_and_lengths(ways, shots, length):
    model = build("MODEL.DMA.TEST.THRESHOLD 0")[1].eval()
    examples = [[example(1 + 3 * k, (33 + 9 * k, 50)) for k in range(shots)] for _ in range(ways)]
    [results] = model([{"frames": frames(length), "ways": examples, "size": (61, 85)}])
    assert [result.masks.shape for result in results] == [(length, 61, 85)] * ways
    assert all(0 <= result.score <= 1 for result in results)


@torch.no_grad()
def test_ways_share_the_querys_encoding_and_do_not_affect_each_other():
    model = build()[1].eval()
    segmenter, query, encoded = model.segmenter, frames(6), []
    ways = segmenter.describe([[example(4)] for _ in range(3)], model.cache)
    model.network.encoder.register_forward_hook(lambda *_: encoded.append(1))
    masks, matches = segmenter.look(segmenter.clips(query, model.cache, "query"), ways)
    last = ways.map(lambda part: part[:, 2:])
    alone, match = segmenter.look(segmenter.clips(query, model.cache, "query"), last)
    assert len(encoded) == 1
    torch.testing.assert_close(alone, masks[2:], atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(match, matches[2:], atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize(
    ("masks", "message"),
    [
        (torch.zeros(4, 40, 56), "empty mask"),
        (torch.ones(3, 40, 56), "one mask of its size for each frame"),
        (torch.ones(4, 56, 40), "one mask of its size for each frame"),
    ],
)
def test_a_bad_example_is_refused(masks, message):
    bad = dataclasses.replace(example(4), masks=masks)
    with pytest.raises(UserError, match=message):
        build()[1].eval()([{"frames": frames(2), "ways": [[bad]], "size": (40, 56)}])
