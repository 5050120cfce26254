"""Every config builds, and a shrunken copy trains and is scored on its benchmark's miniature."""

import json
from pathlib import Path

import pytest
import torch
from transformers import RobertaConfig, RobertaModel, RobertaTokenizerFast
from vos_tools.architectures import find_trainer

from vos_d2.engine.scoring import metrics_file

ROOT = Path(__file__).parents[2]
CONFIGS = sorted([*ROOT.glob("configs/*/*.yaml"), *ROOT.glob("projects/*/configs/*.yaml")])

SMALL = """
MODEL.START_FROM '' MODEL.BACKBONE.WEIGHTS '' MODEL.SWIN.EMBED_DIM 8 MODEL.SWIN.DEPTHS [1,1,1,1]
MODEL.SWIN.NUM_HEADS [1,1,2,2] MODEL.RESNETS.RES2_OUT_CHANNELS 8 MODEL.RESNETS.WIDTH_PER_GROUP 4
INPUT.MIN_SIZE_TRAIN [32] INPUT.MIN_SIZE_TEST 32 INPUT.FRAMES_PER_CLIP 3 DATALOADER.NUM_WORKERS 0
SOLVER.MAX_ITER 1 SOLVER.WARMUP_ITERS 0 SOLVER.IMS_PER_BATCH 1 VIS_PERIOD 0
"""
SMALL_MODELS = {
    "TQF": """MODEL.TQF.DIM 32 MODEL.TQF.PIXEL_DECODER_LAYERS 1 MODEL.TQF.FRAME_DECODER_LAYERS 1
        MODEL.TQF.FEEDFORWARD_DIM 32 MODEL.TQF.LOSS.POINTS 64 MODEL.TQF.TRACKER_GRID 4""",
    "DMA": """MODEL.DMA.DIM 32 MODEL.DMA.MOTION_DIM 16 MODEL.DMA.DECODER_DIM 16
        MODEL.DMA.PROTOTYPE_LAYERS 1 MODEL.DMA.ATTENTION_LAYERS 1 EPISODES.TEST.COUNT 3""",
}


@pytest.fixture(scope="module")
def text_encoder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("roberta")
    sizes = {
        "hidden_size": 8,
        "num_hidden_layers": 1,
        "num_attention_heads": 1,
        "intermediate_size": 8,
    }
    RobertaModel(RobertaConfig(**sizes)).save_pretrained(folder)
    RobertaTokenizerFast.from_pretrained("FacebookAI/roberta-base").save_pretrained(folder)
    return folder


@pytest.mark.parametrize("path", CONFIGS, ids=lambda path: str(path.relative_to(ROOT)))
@pytest.mark.usefixtures("benchmarks", "cotracker_folder")
def test_recipe(path, text_encoder, tmp_path, run):
    cfg = find_trainer(str(path)).load_config(path)
    kind = cfg.MODEL.META_ARCHITECTURE
    command = ["--config-file", path, *SMALL.split(), *SMALL_MODELS[kind].split()]
    command += ["OUTPUT_DIR", tmp_path, "MODEL.WEIGHTS", "''"]
    command += ["MODEL.TQF.TEXT_ENCODER", text_encoder] * (kind == "TQF")
    run(
        [
            *command,
            "DATASETS.TRAIN",
            repr(cfg.DATASETS.TRAIN or cfg.DATASETS.TEST),
            "DATASETS.TEST",
            "()",
        ]
    )
    assert torch.load(tmp_path / "model_final.pth")["trainer"]["_trainer"]["optimizer"]["state"]
    run([*command, "--eval-only"])
    for name in cfg.DATASETS.TEST:
        scores = json.loads(metrics_file(tmp_path, name).read_text())
        if name.endswith("_valid"):
            assert list(metrics_file(tmp_path, name).parent.glob("masks/v/0/00015.png"))
        else:
            assert {"J&F", "mAP", "N-Acc"} & set(scores)


def test_the_recipes_are_listed_and_write_to_folders_of_their_own():
    pages = "".join(path.read_text() for path in ROOT.glob("projects/*/README.md"))
    assert [path for path in CONFIGS if path.relative_to(ROOT).as_posix() not in pages] == []
    folders = {find_trainer(str(path)).load_config(path).OUTPUT_DIR for path in CONFIGS}
    assert len(folders) == len(CONFIGS)
