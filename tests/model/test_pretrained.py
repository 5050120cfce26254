"""Each source of weights: built at random, saved, loaded here, and compared by its output."""

import os
import pickle
import re

import pytest
import torch
import transformers
from torch.nn import functional as F
from torchvision.models.video import SwinTransformer3d

from move_d2.trainer import DMATrainer
from tqf_d2.data.mapper import ClipMapper
from tqf_d2.modeling.cotracker import CoTracker
from tqf_d2.modeling.tracker import GridTracker
from tqf_d2.trainer import TQFTrainer
from vos_d2.engine.checkpoint import write_checkpoint
from vos_d2.engine.loading import load_trained, start_from
from vos_d2.errors import UserError
from vos_d2.modeling.backbones import build_pretrained_backbone

SWIN = {"embed_dim": 8, "depths": [2, 2, 2, 2], "num_heads": [1, 2, 2, 4]}
RESNET = {"hidden_sizes": [8, 16, 32, 64], "embedding_size": 64}
SETTINGS = """
MODEL.BACKBONE.WEIGHTS '' MODEL.SWIN.EMBED_DIM 8 MODEL.SWIN.DEPTHS [2,2,2,2]
MODEL.SWIN.NUM_HEADS [1,2,2,4] MODEL.RESNETS.RES2_OUT_CHANNELS 8 MODEL.RESNETS.WIDTH_PER_GROUP 2
MODEL.DEVICE cpu
"""
TQF = """
MODEL.TQF.DIM 32 MODEL.TQF.PIXEL_DECODER_LAYERS 2 MODEL.TQF.FRAME_DECODER_LAYERS 3
MODEL.TQF.FEEDFORWARD_DIM 64 MODEL.TQF.TEXT_LAYERS 1
"""
STAGES = {"out_features": ["stage1", "stage2", "stage3", "stage4"]}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def config(more):
    return TQFTrainer.load_config("tqf_R50", f"{SETTINGS} {TQF} {more}".split())


def scrambled(model):
    for name, tensor in model.state_dict().items():
        if tensor.is_floating_point():
            tensor += 0.1 * (torch.rand_like if "running_var" in name else torch.randn_like)(tensor)
    return model.eval()


def mask2former(backbone):
    swin = backbone == "Swin"
    kind = transformers.SwinConfig if swin else transformers.ResNetConfig
    sizes = dict.fromkeys(["feature_size", "mask_feature_size", "hidden_dim"], 32)
    sizes |= {"encoder_layers": 2, "decoder_layers": 4, "dim_feedforward": 64}
    options = transformers.Mask2FormerConfig(
        backbone_config=kind(**SWIN if swin else RESNET, **STAGES), **sizes
    )
    return scrambled(transformers.Mask2FormerForUniversalSegmentation(options))


def as_its_authors_name_it(model):
    """Written from the key lists of the original checkpoints, apart from our own tables."""
    weights = {key.removeprefix("model."): value for key, value in model.state_dict().items()}
    for key in [key for key in weights if ".q_proj." in key]:
        fused = "attn.qkv." if "swin" in key else "self_attn.in_proj_"
        parts = [weights.pop(key.replace("q_proj", f"{name}_proj")) for name in "qkv"]
        weights[re.sub(r"\w+\.q_proj\.", fused, key)] = torch.cat(parts)
    decoder = r"transformer_module\.decoder\.layers\.(\d)\."
    pixel, head = "sem_seg_head.pixel_decoder.", "sem_seg_head.predictor."
    swin, resnet = r"pixel_level_module\.encoder\.swin\.", r"pixel_level_module\.encoder\."
    rules = {
        swin + "embeddings.patch_embeddings.projection": "backbone.patch_embed.proj",
        swin + "embeddings": "backbone.patch_embed",
        swin + "encoder": "backbone",
        swin + "layernorm": "unused",
        r".*hidden_states_norms.stage(\d)": lambda match: f"backbone.norm{int(match[1]) - 1}",
        "attention.o_proj": "attn.proj",
        r"attention.relative_position_bias\.": "attn.",
        "layernorm_before": "norm1",
        "layernorm_after": "norm2",
        resnet + "embedder.embedder": "backbone.stem.conv1",
        resnet + r"encoder.stages.(\d).layers": lambda match: f"backbone.res{int(match[1]) + 2}",
        r"\.layer\.(\d)": lambda match: f".conv{int(match[1]) + 1}",
        r"\.convolution": "",
        "normalization.num_batches_tracked": "unused",
        "normalization": "norm",
        decoder + "self_attn_layer_norm": head + r"transformer_self_attention_layers.\1.norm",
        decoder + "cross_attn_layer_norm": head + r"transformer_cross_attention_layers.\1.norm",
        decoder + "self_attn": head + r"transformer_self_attention_layers.\1.self_attn",
        decoder + "cross_attn": head + r"transformer_cross_attention_layers.\1.multihead_attn",
        decoder + "final_layer_norm": head + r"transformer_ffn_layers.\1.norm",
        decoder + "fc": head + r"transformer_ffn_layers.\1.linear",
        "transformer_module.decoder.layernorm": head + "decoder_norm",
        r".*mask_embedder\.(\d)\.0": head + r"mask_embed.layers.\1",
        ".*queries_features": head + "static_query",
        ".*queries_embedder": head + "query_embed",
        "transformer_module.level_embed": head + "level_embed",
        "class_predictor": head + "class_embed",
        r"pixel_level_module.decoder.(encoder|level_embed)": pixel + r"transformer.\1",
        "pixel_level_module.decoder.": pixel,
        "input_projections": "input_proj",
        "mask_projection": "mask_features",
        r"(adapter_1|layer_1)\.0": r"\1",
        r"(adapter_1|layer_1)\.1": r"\1.norm",
        "self_attn_layer_norm": "norm1",
        "final_layer_norm": "norm2",
        r"(encoder.layers.\d).fc": r"\1.linear",
    }
    for pattern, replacement in rules.items():
        weights = {re.sub(pattern, replacement, key): value for key, value in weights.items()}
    return {key: value.numpy() for key, value in weights.items() if "unused" not in key}


@pytest.mark.parametrize("backbone", ["build_resnet_backbone", "Swin"])
@pytest.mark.parametrize("form", ["transformers", "pkl"])
def test_mask2former(backbone, form, tmp_path):
    source, path = mask2former(backbone), tmp_path / "model_final.pkl"
    if form == "pkl":
        path.write_bytes(
            pickle.dumps({"model": as_its_authors_name_it(source), "__author__": ""}, 2)
        )
    else:
        source.save_pretrained(path := tmp_path)
    cfg = config(f"MODEL.BACKBONE.NAME {backbone} MODEL.TQF.APPEARANCE_QUERIES 100")
    model = TQFTrainer.build_model(cfg).eval()
    fresh = start_from(model, cfg, str(path))
    assert [name for name in fresh if re.search(r"\.encoder\.|frame_decoder", name)] == [
        "network.encoder.position",
        "network.frame_decoder.class_embed.weight",
        "network.frame_decoder.class_embed.bias",
    ]

    network, frames = model.network, torch.randint(256, (2, 3, 64, 96), dtype=torch.uint8)
    video, memory = network.encode(frames)
    decoded = network.frame_decoder(network.appearance_queries.initial.expand(1, 2, -1, -1), memory)
    masks = torch.einsum("tnc,tchw->tnhw", decoded.predictions[-1].mask_embeddings[0], video.pixels)
    expected = source(network.encoder.normalizer(frames).contiguous()).masks_queries_logits
    torch.testing.assert_close(masks, expected, rtol=1e-3, atol=1e-3)

    cfg = config(f"MODEL.BACKBONE.NAME {backbone}")
    start_from(cut := TQFTrainer.build_model(cfg), cfg, str(path))
    assert torch.equal(
        cut.network.appearance_queries.initial, network.appearance_queries.initial[:16]
    )
    write_checkpoint(tmp_path / "start.pth", cut, cfg.dump(), untrained=fresh)
    with pytest.raises(UserError, match="untrained"):
        load_trained(cfg, str(tmp_path / "start.pth"))


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("MODEL.RESNETS.STRIDE_IN_1X1 True", "Set MODEL.RESNETS.STRIDE_IN_1X1 False"),
        ("MODEL.PIXEL_MEAN [103.53,116.28,123.675]", "Set MODEL.PIXEL_MEAN"),
        ("INPUT.FORMAT BGR", "Set INPUT.FORMAT RGB"),
        ("MODEL.TQF.FRAME_DECODER_LAYERS 4", "layers.3.* is missing"),
        ("MODEL.TQF.PIXEL_DECODER_LAYERS 1", "is not in the model"),
        ("MODEL.TQF.HEADS 4", "does not fit"),
        ("MODEL.BACKBONE.NAME Swin", "does not fit the configured Swin"),
    ],
)
def test_a_gap_or_a_wrong_setting_is_an_error(mistake, message, tmp_path):
    mask2former("ResNet").save_pretrained(tmp_path)
    with pytest.raises(UserError, match=message):
        start_from(TQFTrainer.build_model(cfg := config(mistake)), cfg, str(tmp_path))


def test_hub_swin(tmp_path):
    source = scrambled(transformers.SwinForImageClassification(transformers.SwinConfig(**SWIN)))
    source.save_pretrained(tmp_path)
    cfg = config(f"MODEL.BACKBONE.NAME Swin MODEL.BACKBONE.WEIGHTS {tmp_path}")
    images = torch.randn(1, 3, 256, 288)
    last = build_pretrained_backbone(cfg).eval()(images)["res5"].flatten(2).mT
    norm = source.swin.layernorm
    expected = source.swin(images).last_hidden_state
    torch.testing.assert_close(last * norm.weight + norm.bias, expected, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("form", ["torchvision", "original"])
def test_video_swin(form, tmp_path):
    source = scrambled(SwinTransformer3d([2, 4, 4], window_size=[8, 7, 7], **SWIN))
    weights = source.state_dict()
    if form == "original":

        def rename(key):
            part = ["blocks", "downsample"]
            key = re.sub(
                r"features\.(\d)", lambda m: f"layers.{int(m[1]) // 2}.{part[int(m[1]) % 2]}", key
            )
            key = key.replace("mlp.0", "mlp.fc1").replace("mlp.3", "mlp.fc2")
            return f"cls_{key}" if key.startswith("head") else f"backbone.{key}"

        weights = {"meta": {}, "state_dict": {rename(key): value for key, value in weights.items()}}
        for key in [key for key in weights["state_dict"] if key.endswith("position_index")]:
            weights["state_dict"][key] = weights["state_dict"][key].view(392, 392)
    torch.save(weights, tmp_path / "kinetics.pth")
    cfg = config(f"MODEL.BACKBONE.NAME VideoSwin MODEL.BACKBONE.WEIGHTS {tmp_path}/kinetics.pth")
    frames = torch.randn(11, 3, 64, 96)
    actual = build_pretrained_backbone(cfg).eval()(frames)["res5"].permute(0, 2, 3, 1)
    for ours, window in zip(actual.split(8), frames.split(8), strict=True):
        doubled = window.repeat_interleave(2, 0).transpose(0, 1)[None]
        expected = F.layer_norm(source.features(source.patch_embed(doubled))[0], [64])
        torch.testing.assert_close(ours, expected, rtol=1e-3, atol=1e-3)


def test_video_swin_depends_on_no_memory_setting_and_mixes_no_clips():
    frames, scores = torch.randint(256, (2, 11, 3, 32, 32), dtype=torch.uint8), []
    for frames_per_pass in (3, 16):
        torch.manual_seed(0)
        more = f"MODEL.BACKBONE.NAME VideoSwin MODEL.TQF.TEST.FRAMES_PER_PASS {frames_per_pass}"
        model = TQFTrainer.build_model(cfg := config(f"{more} TEST.PRECISION float32")).eval()
        clip = ClipMapper.from_config(cfg).prompt(frames[0], ["a dog"], (32, 32))
        scores.append(model([clip])[0][0].score)
    assert scores[0] == pytest.approx(scores[1], abs=1e-5)

    cfg = DMATrainer.load_config("dma_tiny", f"{SETTINGS} MODEL.BACKBONE.NAME VideoSwin".split())
    encoder, times = DMATrainer.build_model(cfg).eval().network.encoder, torch.zeros(2, 11)
    torch.testing.assert_close(
        encoder(frames, times).motion[1:], encoder(frames[1:], times[1:]).motion
    )


@pytest.mark.parametrize("length", [1, 8, 9, 17, 40])
def test_cotracker_runs_in_windows(length, cotracker_folder):
    frames = torch.full((length, 3, 32, 48), 9, dtype=torch.uint8)
    tracks = GridTracker(CoTracker(), 2)(frames)
    assert tracks.points[0].tolist() == [[8 + t / 2, 8] for t in range(length)]


class Attack:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@pytest.mark.parametrize("name", ["weights.pth", "weights.pkl", "config.pth", "base.pth"])
def test_no_checkpoint_can_run_code(name, tmp_path):
    path, proof = tmp_path / name, tmp_path / "ran"
    attack = f"!!python/object/apply:os.mkdir ['{proof}']"
    (tmp_path / "base.yaml").write_text(f"SEED: {attack}")
    configs = {"config.pth": f"SEED: {attack}", "base.pth": f"_BASE_: {tmp_path}/base.yaml"}
    if name == "weights.pkl":
        path.write_bytes(pickle.dumps({"model": Attack(proof)}))
    elif name in configs:
        torch.save({"model": {"network.x": torch.zeros(1)}, "config": configs[name]}, path)
    else:
        torch.save({"model": Attack(proof)}, path)
    cfg = DMATrainer.load_config("dma_tiny")
    for use in (
        lambda: start_from(DMATrainer.build_model(cfg), cfg, str(path)),
        lambda: load_trained(cfg, str(path)),
        lambda: DMATrainer.load_config(path),
    ):
        with pytest.raises(UserError):
            use()
    assert not proof.exists()
