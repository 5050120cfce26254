"""Mask2Former, as its authors and as transformers name it."""

from dataclasses import dataclass, field

from .backbones import backbone_weights
from .names import Weights, rename, under

_ORIGINAL_PIXEL_DECODER = {
    "^input_proj": "input_projections",
    r"^transformer\.": "",
    r"\.norm1": ".self_attn_layer_norm",
    r"\.norm2": ".final_layer_norm",
    r"\.linear": ".fc",
    r"^(adapter_1|layer_1)\.weight": r"\1.0.weight",
    r"^(adapter_1|layer_1)\.norm": r"\1.1",
    "^mask_features": "mask_projection",
}
_ORIGINAL_DECODER = {
    "^class_embed": None,
    r"^(static_query|query_feat)\.weight": "queries",
    r"^query_embed\.weight": "query_position",
    r"^transformer_(cross|self)_attention_layers\.(\d+)\.\w+_attn": r"layers.\2.\1_attn",
    r"^transformer_(cross|self)_attention_layers\.(\d+)\.norm": r"layers.\2.\1_attn_norm",
    r"^transformer_ffn_layers\.(\d+)\.norm": r"layers.\1.feedforward_norm",
    r"^transformer_ffn_layers\.(\d+)\.linear": r"layers.\1.fc",
    "^decoder_norm": "norm",
    **{rf"^mask_embed\.layers\.{n}": f"mask_embed.{2 * n}" for n in range(3)},
}
_HUB_DECODER = {
    r"^queries_features\.weight": "queries",
    r"^queries_embedder\.weight": "query_position",
    r"^decoder\.": "",
    "^layernorm": "norm",
    "_attn_layer_norm": "_attn_norm",
    "final_layer_norm": "feedforward_norm",
    **{rf"^mask_predictor\.mask_embedder\.{n}\.0": f"mask_embed.{2 * n}" for n in range(3)},
}
_EITHER_DECODER = {
    r"^level_embed\.weight": "level_embed",
    r"\.fc1": ".feedforward.0",
    r"\.fc2": ".feedforward.2",
    "in_proj_": "qkv_proj.",
}


@dataclass(frozen=True)
class Pretrained:
    """A backbone, and Mask2Former's two decoders if the source has them."""

    name: str
    backbone: Weights
    pixel_decoder: Weights = field(default_factory=dict)
    decoder: Weights = field(default_factory=dict)


def from_original(name: str, weights: Weights) -> Pretrained:
    return Pretrained(
        name,
        backbone_weights(under("backbone.", weights)),
        rename(under("sem_seg_head.pixel_decoder.", weights), _ORIGINAL_PIXEL_DECODER),
        _decoder(rename(under("sem_seg_head.predictor.", weights), _ORIGINAL_DECODER)),
    )


def from_transformers(name: str, weights: Weights) -> Pretrained:
    return Pretrained(
        name,
        backbone_weights(under("pixel_level_module.encoder.", weights)),
        under("pixel_level_module.decoder.", weights),
        _decoder(rename(under("transformer_module.", weights), _HUB_DECODER)),
    )


def _decoder(weights: Weights) -> Weights:
    return rename(rename(weights, _EITHER_DECODER), {r"k_proj\.bias": None})  # softmax cancels it
