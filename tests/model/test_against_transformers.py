"""The parts that come from Mask2Former and ResNet, against transformers' own."""

import copy

import pytest
import torch
from transformers import Mask2FormerConfig, ResNetModel
from transformers.models.mask2former import modeling_mask2former as theirs

from tqf_d2.modeling.encoder import VideoFeatures
from tqf_d2.modeling.frame_decoder import FrameDecoder
from tqf_d2.trainer import TQFTrainer
from vos_d2.errors import UserError
from vos_d2.modeling.backbones import build_pretrained_backbone
from vos_d2.modeling.losses import SetLoss, pairwise_mask_losses
from vos_d2.modeling.pixel_decoder import PixelDecoder


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@torch.no_grad()
def test_pixel_decoder_at_full_width():
    channels = [256, 512, 1024, 2048]
    ours = PixelDecoder(channels, dim=256, heads=8, layers=6, feedforward_dim=1024).eval()
    for parameter in ours.parameters():  # offsets and attention weights start at zero
        parameter += 0.02 * torch.randn_like(parameter)
    reference = theirs.Mask2FormerPixelDecoder(Mask2FormerConfig(), channels).eval()
    reference.load_state_dict(ours.state_dict())
    features = [torch.randn(2, c, 24 >> i, 40 >> i) for i, c in enumerate(channels)]
    (levels, pixels), expected = ours(features), reference(features)
    difference = max(
        (a - b).abs().max().item()
        for a, b in zip(
            [pixels, *levels],
            [expected.mask_features, *expected.multi_scale_features],
            strict=True,
        )
    )
    print(f"largest difference: {difference:.1e}")
    assert difference < 1e-4


def copy_decoder(source, ours):
    ours.query_position.copy_(source.queries_embedder.weight)
    ours.level_embed.copy_(source.level_embed.weight)
    ours.norm = source.decoder.layernorm
    ours.mask_embed = copy.deepcopy(source.decoder.mask_predictor.mask_embedder)
    for layer, original in zip(ours.layers, source.decoder.layers, strict=True):
        layer.self_attn.load_state_dict(original.self_attn.state_dict(), strict=False)
        fused = original.cross_attn
        parts = zip("qkv", fused.in_proj_weight.chunk(3), fused.in_proj_bias.chunk(3), strict=True)
        for name, weight, bias in parts:
            state = {"weight": weight, "bias": bias}
            layer.cross_attn.get_submodule(f"{name}_proj").load_state_dict(state, strict=False)
        layer.cross_attn.out_proj = fused.out_proj
        layer.feedforward[0], layer.feedforward[2] = original.fc1, original.fc2
        layer.self_attn_norm = original.self_attn_layer_norm
        layer.cross_attn_norm = original.cross_attn_layer_norm
        layer.feedforward_norm = original.final_layer_norm


@torch.no_grad()
def test_masked_attention_decoder():
    config = Mask2FormerConfig(
        hidden_dim=32,
        mask_feature_size=32,
        num_attention_heads=4,
        dim_feedforward=64,
        decoder_layers=5,
        num_queries=6,
    )
    reference = theirs.Mask2FormerTransformerModule(32, config).eval()
    for parameter in reference.parameters():
        parameter.normal_(0, 0.4)
    ours = FrameDecoder(dim=32, heads=4, queries=6, layers=4, feedforward_dim=64)
    copy_decoder(reference, ours)

    *levels, pixels = (torch.randn(3, 32, 2 << i, 3 << i) for i in range(4))
    queries = torch.randn(2, 3, 6, 32)  # the first sentence must not disturb the second
    queries[1] = reference.queries_features.weight
    actual = ours(queries, ours.remember(VideoFeatures([], levels, pixels, None)))
    expected = reference(levels, pixels).masks_queries_logits
    for prediction, masks in zip(actual.predictions, expected, strict=True):
        logits = torch.einsum("tnc,tchw->tnhw", prediction.mask_embeddings[1], pixels)
        torch.testing.assert_close(logits, masks, rtol=1e-3, atol=1e-3)


def test_mask_losses():
    logits, truth = 3 * torch.randn(5, 200), (torch.rand(3, 200) < 0.3).float()
    cross_entropy, dice = pairwise_mask_losses(logits, truth)
    expected = theirs.pair_wise_sigmoid_cross_entropy_loss(logits, truth)
    torch.testing.assert_close(cross_entropy, expected)
    torch.testing.assert_close(dice, theirs.pair_wise_dice_loss(logits, truth))


def test_set_loss_scores_only_the_matched_masks():
    truth = (torch.rand(3, 200) < 0.3).float()
    masks = torch.randn(4, 200)
    masks[[3, 1]] += 4 * truth[[0, 2]] - 2
    classes, wanted = torch.randn(4), torch.tensor([True, False, True])
    losses, _ = SetLoss(2, 5, 3)(classes[None, None], masks[None], truth[None], wanted[None, None])
    pair = masks[[3, 1]], truth[[0, 2]], 2
    torch.testing.assert_close(losses["mask"], 5 * theirs.sigmoid_cross_entropy_loss(*pair))
    torch.testing.assert_close(losses["dice"], 3 * theirs.dice_loss(*pair))
    likelihoods = (classes * torch.tensor([-1, 1, -1, 1])).sigmoid()
    torch.testing.assert_close(losses["class"], 2 * -likelihoods.log().sum() / 2)


@torch.no_grad()
def test_resnet_50_with_hub_weights():
    images = torch.randn(1, 3, 64, 96)
    actual = build_pretrained_backbone(TQFTrainer.load_config("tqf_R50")).eval()(images)
    expected = ResNetModel.from_pretrained("microsoft/resnet-50")(images, output_hidden_states=True)
    for ours, reference in zip(actual.values(), expected.hidden_states[1:], strict=True):
        torch.testing.assert_close(ours, reference, rtol=1e-4, atol=1e-3)


def test_a_stride_that_would_give_wrong_features_is_refused():
    cfg = TQFTrainer.load_config("tqf_R50", ["MODEL.RESNETS.STRIDE_IN_1X1", "True"])
    with pytest.raises(UserError, match="STRIDE_IN_1X1"):
        build_pretrained_backbone(cfg)
