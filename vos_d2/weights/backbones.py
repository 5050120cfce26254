"""ResNet, Swin and Video Swin, as transformers, torchvision and their authors name them."""

from .names import Weights, rename

_HUB_RESNET = {
    "num_batches_tracked": None,
    r"^embedder\.embedder": "stem.conv1",
    **{rf"^encoder\.stages\.{n}\.layers": f"res{n + 2}" for n in range(4)},
    **{rf"layer\.{n}": f"conv{n + 1}" for n in range(3)},
    r"\.convolution": "",
    "normalization": "norm",
}
_HUB_SWIN = {r"^(swin\.)?layernorm": None, "^(embeddings|encoder)": r"swin.\1", "^": "model."}
_ORIGINAL_SWIN = {
    r"relative_position_index|attn_mask|^norm\.|^head\.": None,
    r"^patch_embed\.proj": "swin.embeddings.patch_embeddings.projection",
    r"^patch_embed\.norm": "swin.embeddings.norm",
    "^layers": "swin.encoder.layers",
    **{f"^norm{n}": f"hidden_states_norms.stage{n + 1}" for n in range(4)},
    r"attn\.qkv": "attention.qkv_proj",
    r"attn\.proj": "attention.o_proj",
    r"attn\.relative": "attention.relative_position_bias.relative",
    r"\.norm1": ".layernorm_before",
    r"\.norm2": ".layernorm_after",
    "^": "model.",
}
_VIDEO_SWIN = {  # torchvision's own names pass through
    r"relative_position_index|^norm\.|^head\.": None,
    **{rf"^layers\.{n}\.blocks": f"features.{2 * n}" for n in range(4)},
    **{rf"^layers\.{n}\.downsample": f"features.{2 * n + 1}" for n in range(3)},
    r"mlp\.fc1": "mlp.0",
    r"mlp\.fc2": "mlp.3",
}


def backbone_weights(weights: Weights) -> Weights:
    """Empty if they are of no backbone that we know."""
    if "stem.conv1.weight" in weights:
        return rename(weights, {"^(linear|fc1000)": None})
    if "embedder.embedder.convolution.weight" in weights:
        return rename(weights, _HUB_RESNET)
    if any(key.endswith("patch_embeddings.projection.weight") for key in weights):
        return rename(weights, _HUB_SWIN)
    patches = weights.get("patch_embed.proj.weight")
    if patches is None:
        return {}
    if patches.ndim == 4:
        return rename(weights, _ORIGINAL_SWIN)
    # A patch spans two frames there and one here. The sum responds alike to a still scene.
    return rename(weights | {"patch_embed.proj.weight": patches.sum(2, True)}, _VIDEO_SWIN)
