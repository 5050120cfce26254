import pytest
import torch
from detectron2.layers import Conv2d, FrozenBatchNorm2d
from torch.nn import functional as F

from vos_d2.modeling.convolution import speed_up_convolutions
from vos_d2.ops.winograd import winograd


@pytest.mark.parametrize("size", [(1, 1), (4, 8), (7, 13), (50, 45)])
def test_winograd_is_a_convolution(size):
    torch.manual_seed(0)
    maps, weight, bias = torch.randn(2, 32, *size), torch.randn(48, 32, 3, 3) / 17, torch.randn(48)
    expected = F.conv2d(maps.double(), weight.double(), bias.double(), padding=1)
    torch.testing.assert_close(winograd(maps, weight, bias), expected.float(), rtol=0, atol=5e-5)


@pytest.mark.parametrize("training", [False, True])
@pytest.mark.parametrize("norm", [FrozenBatchNorm2d(64), torch.nn.GroupNorm(32, 64), None])
def test_a_faster_layer_computes_the_same(norm, training):
    torch.manual_seed(0)
    layer, maps = Conv2d(64, 64, 3, padding=1, bias=False, norm=norm), torch.randn(1, 64, 16, 16)
    for tensor in norm.state_dict().values() if norm else ():
        tensor.uniform_(0.5, 1.5)
    with torch.set_grad_enabled(training):
        expected, actual = layer(maps), speed_up_convolutions(layer)(maps)
    torch.testing.assert_close(actual, expected, rtol=0, atol=5e-5)
    assert actual.requires_grad == training
