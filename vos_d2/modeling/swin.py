"""Swin and Video Swin as Detectron2 backbones. Their layers are transformers' and torchvision's."""

import torch
from detectron2.config import CfgNode
from detectron2.layers import ShapeSpec
from detectron2.modeling import BACKBONE_REGISTRY, Backbone
from torch import Tensor, nn

from .frames import TEMPORAL_WINDOW

STAGES = ["res2", "res3", "res4", "res5"]


class _SwinStages(Backbone):
    def _finish(self, cfg: CfgNode, parts: list[list[nn.Module]]) -> None:
        """parts: the patch embedding, then each stage. FREEZE_AT counts them as a ResNet's."""
        self._out_features = STAGES
        self._out_feature_strides = {name: 4 << n for n, name in enumerate(STAGES)}
        self._out_feature_channels = {
            name: cfg.MODEL.SWIN.EMBED_DIM << n for n, name in enumerate(STAGES)
        }
        self._frozen = [module for part in parts[: cfg.MODEL.BACKBONE.FREEZE_AT] for module in part]
        for module in self._frozen:
            module.requires_grad_(False)
        self.train()

    def train(self, mode: bool = True) -> "_SwinStages":
        super().train(mode)
        for module in self._frozen:
            module.eval()  # no stochastic depth
        return self


@BACKBONE_REGISTRY.register()
class Swin(_SwinStages):
    fresh = ("model.hidden_states_norms",)  # which an ImageNet classifier lacks

    def __init__(self, cfg: CfgNode, input_shape: ShapeSpec) -> None:
        from transformers import SwinBackbone, SwinConfig

        super().__init__()
        sizes = {key.lower(): value for key, value in cfg.MODEL.SWIN.items()}
        self.model = SwinBackbone(SwinConfig(**sizes, out_indices=[1, 2, 3, 4]))
        swin = self.model.swin
        swin.layernorm = nn.Identity()  # only the classifier uses it
        stages = zip(swin.encoder.layers, self.model.hidden_states_norms.values(), strict=True)
        self._finish(cfg, [[swin.embeddings], *map(list, stages)])

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        return dict(zip(STAGES, self.model(images).feature_maps, strict=True))


@BACKBONE_REGISTRY.register()
class VideoSwin(_SwinStages):
    """Takes the frames of one clip, in fixed windows from its start, and keeps every frame."""

    fresh = ("norms",)

    def __init__(self, cfg: CfgNode, input_shape: ShapeSpec) -> None:
        from torchvision.models.video import SwinTransformer3d

        super().__init__()
        swin = cfg.MODEL.SWIN
        model = SwinTransformer3d(
            patch_size=[1, 4, 4],
            embed_dim=swin.EMBED_DIM,
            depths=swin.DEPTHS,
            num_heads=swin.NUM_HEADS,
            window_size=[TEMPORAL_WINDOW, swin.WINDOW_SIZE, swin.WINDOW_SIZE],
            stochastic_depth_prob=swin.DROP_PATH_RATE,
        )
        self.patch_embed, self.features = model.patch_embed, model.features
        self.norms = nn.ModuleList(nn.LayerNorm(swin.EMBED_DIM << n) for n in range(len(STAGES)))
        stages = [[*self.features[2 * n : 2 * n + 2], norm] for n, norm in enumerate(self.norms)]
        self._finish(cfg, [[self.patch_embed], *stages])

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        windows = zip(*map(self._window, images.split(TEMPORAL_WINDOW)), strict=True)
        return {name: torch.cat(maps) for name, maps in zip(STAGES, windows, strict=True)}

    def _window(self, images: Tensor) -> list[Tensor]:
        tokens, outputs = self.patch_embed(images.transpose(0, 1)[None]), []
        for index, layer in enumerate(self.features):  # stages, with a merging between each two
            tokens = layer(tokens)
            if index % 2 == 0:
                outputs.append(self.norms[index // 2](tokens[0]).permute(0, 3, 1, 2))
        return outputs
