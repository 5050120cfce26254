"""TQF beside transformers' Mask2Former, which every Detectron2 peer runs for each sentence."""

import time
from functools import partial
from typing import Any

import torch
import transformers
from torchvision.models import resnet50
from torchvision.models.feature_extraction import create_feature_extractor

from tqf_d2.modeling.assembly import Sizes, build_network
from tqf_d2.modeling.departures import Departures, Parts
from tqf_d2.modeling.text import TokenizedExpression
from vos_d2.engine.device import keep_freed_memory
from vos_d2.modeling.frames import Normalizer, pad_frames
from vos_d2.modeling.precision import autocast

from .inputs import Shape, moving_blob, panning_frames, require
from .race import Work

SENTENCE = "the brown bear number {} walking to the left behind a tree"


def _mask2former(shape: Shape, device: str) -> tuple[Any, torch.Tensor]:
    transformers.logging.set_verbosity_error()
    backbone = transformers.ResNetConfig(out_features=[f"stage{n}" for n in (1, 2, 3, 4)])
    config = transformers.Mask2FormerConfig(backbone_config=backbone, num_queries=16)
    images = pad_frames(panning_frames(shape) / 64 - 2).contiguous()
    return transformers.Mask2FormerModel(config).to(device).eval(), images.to(device)


def mask2former(shape: Shape, device: str, precision: str) -> Work:
    """At the fastest of a few batch sizes."""
    require(device, precision)
    model, images = _mask2former(shape, device)

    @torch.no_grad()
    def work(batch: int) -> float:
        start = time.perf_counter()
        with autocast(images.device, precision):
            for part in images.split(batch):
                model(part).masks_queries_logits[-1].sum().item()
        return time.perf_counter() - start

    sizes = [size for size in (1, 4, 16) if size <= len(images)]
    for size in sizes if images.is_cuda else ():  # a GPU tunes itself to each shape first
        work(size)
    return partial(work, min(sizes, key=work))


def mask2former_step(shape: Shape, precision: str) -> Work:
    require("cpu", precision)
    model, images = _mask2former(shape, "cpu")
    for name, parameter in model.named_parameters():  # as in ours, with FREEZE_AT 2
        parameter.requires_grad_(not ("encoder.embedder" in name or "stages.0" in name))

    def work() -> None:
        with autocast(images.device, precision):
            layers = model(images).masks_queries_logits
        torch.stack([masks.mean() for masks in layers]).sum().backward()

    work()
    return work


def _ours(precision: str) -> tuple[Any, Any, Any]:
    from tqf_d2.data.mapper import ClipMapper
    from tqf_d2.trainer import TQFTrainer

    require("cpu", precision)
    keep_freed_memory()
    # The paper's tracker grid and loss, not the coarser ones of the generated data.
    settings = "MODEL.TQF.TRACKER_GRID 16 MODEL.TQF.LOSS.POINTS 12544 MODEL.DEVICE cpu"
    cfg = TQFTrainer.load_config("tqf_R50", f"{settings} TEST.PRECISION {precision}".split())
    model = TQFTrainer.build_model(cfg)
    return model, ClipMapper.from_config(cfg), TQFTrainer.build_optimizer(cfg, model)


def segmenting(shape: Shape, precision: str, sentences: int) -> Work:
    """New sentences each time. An untrained model's best candidate is drawn, whatever its score."""
    model, mapper, _ = _ours(precision)
    frames, numbers = panning_frames(shape), iter(range(10**9))

    def work(length: int) -> Any:
        texts = [SENTENCE.format(next(numbers)) for _ in range(sentences)]
        return model.eval()([mapper.prompt(frames[:length], texts, shape[1:]) | {"single": True}])

    work(2)
    return partial(work, len(frames))


def training_step(shape: Shape, precision: str) -> Work:
    """With the losses and the optimiser, which the baseline is spared."""
    model, mapper, optimizer = _ours(precision)
    keep_freed_memory(all_of_it=True)

    def work(shape: Shape) -> None:
        blob, texts = torch.from_numpy(moving_blob(shape)), [*map(SENTENCE.format, range(4))]
        clip = mapper.prompt(panning_frames(shape), texts, shape[1:])
        clip |= {"times": torch.linspace(0, 1, shape[0]), "labelled": torch.arange(shape[0])}
        clip |= {"masks": torch.stack([blob, ~blob]), "referred": torch.eye(2).repeat(2, 1).bool()}
        optimizer.zero_grad()
        with autocast(model.device, precision):
            loss = torch.stack([*model([clip]).values()]).sum()
        loss.backward()
        optimizer.step()

    work((2, 64, 96))
    return partial(work, shape)


def bare_network(shape: Shape, device: str, precision: str, sentences: int) -> Work:
    """From frames and tokens to a mask's logits, on torchvision's ResNet and a random RoBERTa."""
    require(device, precision)
    network = build_network(
        Sizes(),
        Departures(),
        Parts(),
        backbone=create_feature_extractor(resnet50(), [f"layer{n}" for n in (1, 2, 3, 4)]),
        channels=[256, 512, 1024, 2048],
        normalizer=Normalizer([128.0] * 3, [64.0] * 3),
        language_model=transformers.RobertaModel(transformers.RobertaConfig()),
    )
    network, frames = network.to(device).eval(), panning_frames(shape).to(device)

    @torch.no_grad()
    def work() -> Any:
        groups = torch.eye(3).repeat(4, 1).bool()
        tokens = [
            TokenizedExpression(torch.randint(5, 9999, [12]), groups) for _ in range(sentences)
        ]
        with autocast(frames.device, precision):
            [found], pixels = network.infer(frames, [network.text_encoder(tokens)], 8)
            return [found.mask_embeddings[:, 0, t] @ p.flatten(1) for t, p in enumerate(pixels)]

    work()
    return work
