"""Each of the paper's modules against its equation, written out with loops."""

import math

import numpy as np
import pytest
import torch
from torch import nn

from tqf_d2.modeling.criterion import consistency_loss
from tqf_d2.modeling.encoder import VideoFeatures
from tqf_d2.modeling.geometry import Layout, measure_masks, relative_positions
from tqf_d2.modeling.head import TrajectoryHead, VideoTokenHead
from tqf_d2.modeling.inter_frame import InterFrameAggregation, Trajectories
from tqf_d2.modeling.intra_frame import IntraFrameAggregation
from tqf_d2.modeling.linking import Objects
from tqf_d2.modeling.queries import AppearanceQueries, InterFrameQueries, IntraFrameQueries
from tqf_d2.modeling.text import TextFeatures
from tqf_d2.modeling.tracks import Tracks
from vos_d2.modeling.layers import sine_code

S, T, N, W, C, H = 2, 4, 3, 5, 16, 2
WIDTH = {"dim": C, "heads": H}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


@pytest.fixture
def text(seeded):
    groups = torch.rand(3, S, W) < 0.5
    groups[..., -1] = True
    return TextFeatures(torch.randn(S, W, C), *groups)


def scrambled(module):
    """No layer is left at zero, where it would hide a mistake."""
    for parameter in module.parameters():
        parameter.normal_(0, 0.3)
    return module


def assert_close(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=1e-4, atol=1e-4)


def attend(attention, queries, memory):
    """CA by PyTorch's own layer: the output, and the weights averaged over heads."""
    layer = nn.MultiheadAttention(C, H, kdim=memory.shape[1], vdim=memory.shape[1])
    projections = [attention.q_proj.weight, attention.k_proj.weight, attention.v_proj.weight]
    if layer.in_proj_weight is None:
        layer.q_proj_weight, layer.k_proj_weight, layer.v_proj_weight = projections
    else:
        layer.in_proj_weight.copy_(torch.cat(projections))
    layer.in_proj_bias.copy_(
        torch.cat([attention.q_proj.bias, torch.zeros(C), attention.v_proj.bias])
    )
    layer.out_proj = attention.out_proj
    return layer(queries, memory, memory)


def test_appearance_queries_eq_2_to_4(text):
    channels, top_k = [4, 6, 8, 10], 2
    module = scrambled(AppearanceQueries(**WIDTH, count=N, top_k=top_k, backbone_channels=channels))
    pyramid = [torch.randn(T, c, 2 << i, 3 << i) for i, c in enumerate(channels[::-1])]
    actual = module(VideoFeatures(pyramid, [], None, None), text)
    for s, t in np.ndindex(S, T):
        aligned, cells = text.words[s, text.static[s]], list(np.ndindex(2, 3))
        for attention, mlp, maps in zip(
            module.level_attention, module.level_mlp, pyramid, strict=True
        ):
            features = torch.stack([maps[t, :, y, x] for y, x in cells])
            attended, weights = attend(attention, aligned, features)
            aligned = aligned + mlp(attended)
            best = [cells[index] for index in weights.sum(0).topk(top_k).indices]
            cells = [(2 * y + dy, 2 * x + dx) for y, x in best for dy, dx in np.ndindex(2, 2)]
        attended, _ = attend(module.attention, module.initial, aligned)
        assert_close(actual[s, t], module.initial + module.mlp(attended))


def test_appearance_queries_start_as_the_initial_ones(text):
    module = AppearanceQueries(**WIDTH, count=N, top_k=8, backbone_channels=[4] * 4)
    pyramid = [torch.randn(T, 4, 1 << i, 1 << i) for i in range(4)]
    actual = module(VideoFeatures(pyramid, [], None, None), text)
    assert torch.equal(actual, module.initial.expand(S, T, N, C))


def test_intra_frame_queries_eq_5(text):
    module = scrambled(IntraFrameQueries(**WIDTH, count=N))
    for s, actual in enumerate(module(text)):
        attended, _ = attend(module.attention, module.initial, text.words[s, text.relational[s]])
        joined = torch.cat([attended, text.words[s, -1].repeat(N, 1)], 1)
        assert_close(actual, module.initial + module.mlp(joined))


@pytest.mark.parametrize("residual", [False, True])
def test_inter_frame_queries_eq_6_to_8(text, residual):
    module = scrambled(InterFrameQueries(**WIDTH, count=N, residual=residual))
    tracks = Tracks(torch.rand(S, N, T, 3), torch.randn(S, N, T, C), torch.empty(0))
    for s, actual in enumerate(module(tracks, text)):
        attended, _ = attend(module.attention, module.initial, text.words[s, text.motion[s]])
        a = module.initial + module.mlp(attended)
        z = tracks.embeddings[s].reshape(N * T, C)
        p_a = module.identity + module.query_position(a)
        p_z = module.coordinates(sine_code(tracks.coordinates[s].reshape(-1, 3)))
        p_z = p_z + module.track_position(z)
        pooled = torch.softmax((a + p_a) @ (z + p_z).T / math.sqrt(C), 1) @ z
        assert_close(actual, pooled + residual * a)


@pytest.mark.parametrize("signed", [False, True])
def test_relative_positions_eq_9(signed):
    masks = torch.zeros(1, 1, 2, 20, 30)
    masks[..., 0, 2:10, 10:16] = 1  # 6 wide and 8 high, centred on (13, 6)
    masks[..., 1, 6:10, 2:14] = 1  # 12 wide and 4 high, centred on (8, 8); they share 4 by 4
    actual = relative_positions(measure_masks(masks), signed)[0, 0]
    back, iou = -1 if signed else 1, 16 / (48 + 48 - 16)
    assert_close(actual[0, 1], torch.tensor([back * math.log(5 / 6 + 1), math.log(2 / 8 + 1), iou]))
    assert_close(
        actual[1, 0], torch.tensor([math.log(5 / 12 + 1), back * math.log(2 / 4 + 1), iou])
    )


@pytest.mark.parametrize("departures", [False, True])
def test_intra_frame_aggregation_eq_10_to_12(text, departures):
    module = IntraFrameAggregation(**WIDTH, signed_geometry=departures, word_fusion=departures)
    tokens, queries = torch.randn(S, T, N, C), torch.randn(S, 2, C)
    layout = Layout(torch.rand(S, T, N, 4) + 0.1, torch.rand(S, T, N, N))
    actual = scrambled(module)(tokens, layout, queries, text)
    offsets = relative_positions(layout, departures)
    neighbours = tokens
    if departures:
        static, relational = (
            torch.stack([text.words[s, group[s]].mean(0) for s in range(S)])
            for group in (text.static, text.relational)
        )
        neighbours = module.agreement(module.looks(tokens), relational)
        tokens = tokens + module.agreement(module.looks(tokens), static)

    for s, t, i in np.ndindex(S, T, N):
        others = [j for j in range(N) if j != i]
        phi = module.geometry(sine_code(offsets[s, t, i, others] / 4)).relu()
        o_i, o_j = tokens[s, t, i], neighbours[s, t, others]
        dots = (module.subject(o_i) * module.neighbour(o_j)).view(-1, H, C // H).sum(2)
        weights = torch.softmax(module.geometry_bias(phi) + dots / math.sqrt(C // H), 0)
        relations = (N - 1) * weights.repeat_interleave(C // H, 1) * o_j
        if departures:
            relations *= module.geometry_norm(phi * (1 + module.gate(queries[s].mean(0))))
        attended, _ = attend(module.attention, queries[s], relations)
        assert_close(actual[s, t, i], o_i + module.mlp(attended.mean(0)))


@pytest.mark.parametrize("residuals", [False, True])
def test_inter_frame_aggregation_eq_13_to_15(residuals):
    module = InterFrameAggregation(
        **WIDTH,
        feedforward_dim=32,
        with_motion=False,
        word_fusion=False,
        residuals=residuals,
        predictive_linking=False,
    )
    tokens, queries = torch.randn(S, T, N, C), torch.randn(S, 2, C)
    identities = torch.eye(N, C).expand(S, T, N, C)
    objects = Objects(tokens, identities, tokens, torch.rand(S, T, N, 4), torch.ones(S, T, N))
    shuffle = torch.rand(S, T, N).argsort()  # which linking has to undo
    shuffle[:, 0] = torch.arange(N)
    actual = scrambled(module)(objects.reorder(shuffle), queries, torch.linspace(0, 1, T))

    def step(part, inputs, memory=None):
        output = part.layer(inputs) if memory is None else attend(part.layer, inputs, memory)[0]
        return part.norm(inputs + output) if residuals else output

    for s in range(S):
        refined = []
        for track in tokens[s].unbind(1):
            windows = [(track[t : t + 1], track[max(t - 1, 0) : t + 2]) for t in range(T)]
            local = torch.cat([step(module.local, *window) for window in windows])
            guided = step(module.semantic, local, queries[s])
            refined.append(step(module.temporal, guided, guided))
        assert_close(actual.tokens[s], torch.stack(refined))
        selected = step(module.selector, queries[s], torch.cat(refined))
        assert_close(actual.video_tokens[s], step(module.feedforward, selected))
    assert torch.equal(actual.mask_embeddings, tokens.transpose(1, 2))


def test_the_papers_head_gives_one_embedding_to_all_frames():
    head, video_tokens = VideoTokenHead(C), torch.randn(S, 2, C)
    actual = head(
        Trajectories(torch.randn(S, N, T, C), torch.randn(S, N, T, C), video_tokens, None, None)
    )
    assert_close(actual.logits, video_tokens @ head.class_embed.weight[0] + head.class_embed.bias)
    for embeddings in actual.mask_embeddings.unbind(2):
        assert_close(embeddings, head.mask_embed(video_tokens))


def test_a_trajectorys_odds_are_the_mean_of_the_video_tokens_odds_for_it():
    head, video_tokens = TrajectoryHead(C), torch.randn(S, 2, C)
    tokens, embeddings = torch.randn(2, S, N, T, C)
    actual = head(Trajectories(tokens, embeddings, video_tokens, tokens, torch.ones(S, N, T)))
    assert torch.equal(actual.mask_embeddings, embeddings)  # the frame decoder's, until trained
    for s, n in np.ndindex(S, N):
        summary = head.summary(tokens[s, n].mean(0))
        votes = [
            head.wish(v) @ summary / math.sqrt(C) + head.class_embed(v) for v in video_tokens[s]
        ]
        assert_close(actual.logits[s, n].exp(), torch.cat(votes).exp().mean())


def test_consistency_loss_eq_16():
    turning = torch.tensor([[1.0, 0], [3, 0], [0, 2], [0, -1]])  # by 0, 90 and 180 degrees
    assert consistency_loss(turning).item() == pytest.approx((0 + 1 + 2) / 3)
    assert consistency_loss(turning[:1]).item() == 0
