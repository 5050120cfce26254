"""Deformable attention by its definition, and a comparison that any implementation can face."""

import torch
from torch.nn import functional as F

DTYPES = [torch.float32, torch.float16, torch.bfloat16]
# images, queries, heads, channels, points, levels
CASES = [
    (2, 37, 2, 32, 4, [(6, 8), (3, 4), (2, 2)]),
    (1, 5, 3, 5, 3, [(7, 5), (1, 1)]),
    (3, 1, 1, 1, 1, [(1, 9)]),
]


def reference(value, shapes, locations, weights):
    total = 0
    levels = value.split([height * width for height, width in shapes], 1)
    for index, (level, shape) in enumerate(zip(levels, shapes, strict=True)):
        maps = level.permute(0, 2, 3, 1).flatten(0, 1).unflatten(-1, shape)
        grid = 2 * locations[:, :, :, index].transpose(1, 2).flatten(0, 1) - 1
        samples = F.grid_sample(maps, grid, align_corners=False).unflatten(0, (len(value), -1))
        total = total + torch.einsum("bhdqp,bqhp->bqhd", samples, weights[:, :, :, index])
    return total.flatten(2)


def random_inputs(case, dtype=torch.float32):
    """A third of the coordinates fall outside their level, and some very far outside."""
    images, queries, heads, channels, points, shapes = case
    torch.manual_seed(0)
    value = torch.randn(images, sum(h * w for h, w in shapes), heads, channels)
    weights = torch.rand(images, queries, heads, len(shapes), points)
    locations = torch.rand(*weights.shape, 2) * 1.5 - 0.25
    locations.view(-1)[5::17] *= 1e4
    return value.to(dtype), shapes, locations, weights.to(dtype)


def output_and_gradients(function, value, shapes, locations, weights):
    inputs = [x.detach().requires_grad_() for x in (value, locations, weights)]
    output = function(inputs[0], shapes, *inputs[1:])
    upstream = (torch.arange(output.numel()) % 7 - 3).view_as(output).to(output)
    return output, *torch.autograd.grad(output, inputs, upstream)


def assert_matches_reference(function, case, dtype, device="cpu"):
    value, shapes, locations, weights = random_inputs(case, dtype)
    expected = output_and_gradients(
        reference, value.double(), shapes, locations.double(), weights.double()
    )
    actual = output_and_gradients(
        function, value.to(device), shapes, locations.to(device), weights.to(device)
    )
    assert [x.dtype for x in actual] == [dtype, dtype, torch.float32, dtype]
    for ours, theirs in zip(actual, expected, strict=True):
        rounding = 2 * torch.finfo(ours.dtype).eps
        scale = 1e-5 * max(1, theirs.abs().max().item())
        torch.testing.assert_close(ours.cpu().double(), theirs, rtol=rounding, atol=scale)
