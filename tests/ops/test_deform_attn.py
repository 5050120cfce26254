import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from reference import (
    CASES,
    DTYPES,
    assert_matches_reference,
    output_and_gradients,
    random_inputs,
)

from vos_d2.ops import ms_deform_attn

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("case", CASES)
def test_output_and_gradients_match_the_reference(case, dtype, device):
    assert_matches_reference(ms_deform_attn, case, dtype, device)


def test_triton_kernel_matches_the_reference_in_the_interpreter():
    pytest.importorskip("triton")
    # Its own process: Triton chooses between interpreting and compiling when it is imported.
    script = """
from reference import *
from vos_d2.ops import deform_attn, deform_attn_cuda, ms_deform_attn
deform_attn._kernels = lambda value: deform_attn_cuda
for case in CASES:
    for dtype in DTYPES:
        assert_matches_reference(ms_deform_attn, case, dtype)
        print("checked")
assert "numba" not in __import__("sys").modules
"""
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=Path(__file__).parent,
        env=os.environ | {"TRITON_INTERPRET": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("checked") == len(CASES) * len(DTYPES)


@pytest.mark.parametrize("capability", [80, 90])
@pytest.mark.parametrize("dtype", ["fp32", "fp16", "bf16"])
@pytest.mark.parametrize("backward", [False, True])
def test_triton_kernel_compiles(capability, dtype, backward):
    triton = pytest.importorskip("triton")
    from triton.backends.compiler import GPUTarget
    from triton.compiler import ASTSource

    from vos_d2.ops.deform_attn_cuda import deform_attn_kernel, kernel_constants

    constants = kernel_constants((8, 5040, 8, 32), (8, 5040, 8, 3, 4)) | {"BACKWARD": backward}
    grads = ["grad_value", "grad_locations", "grad_weights"]
    if not backward:
        constants |= dict.fromkeys(grads)
    types = {"sizes": "*i32", "positions": "i32", "queries": "i32", "locations": "*fp32"}
    types |= dict.fromkeys(["value", "weights", "output"], f"*{dtype}")
    types |= dict.fromkeys(grads, "*fp32") | dict.fromkeys(constants, "constexpr")
    signature = {name: types[name] for name in deform_attn_kernel.arg_names}
    source = ASTSource(deform_attn_kernel, signature, constants)
    compiled = triton.compile(source, target=GPUTarget("cuda", capability, 32))
    assert f"sm_{capability}" in compiled.asm["ptx"]
    assert compiled.asm["cubin"]


def test_is_a_well_formed_operator():
    value, shapes, locations, weights = random_inputs(CASES[1])
    sizes = [side for shape in shapes for side in shape]
    arguments = value.requires_grad_(), sizes, locations.requires_grad_(), weights.requires_grad_()
    assert set(torch.library.opcheck(torch.ops.vos.ms_deform_attn, arguments).values()) == {
        "SUCCESS"
    }


def test_takes_shapes_as_a_tensor_and_strided_inputs():
    value, shapes, locations, weights = random_inputs(CASES[0])
    strided = [x.mT.contiguous().mT for x in (value, locations, weights)]
    actual = output_and_gradients(ms_deform_attn, strided[0], torch.tensor(shapes), *strided[1:])
    expected = output_and_gradients(ms_deform_attn, value, shapes, locations, weights)
    assert all(map(torch.equal, actual, expected))


@pytest.mark.parametrize("location", [float("nan"), float("inf"), -1e30])
def test_locations_that_are_not_finite_sample_nothing(location):
    value, shapes, locations, weights = random_inputs(CASES[0])
    results = output_and_gradients(
        ms_deform_attn, value, shapes, locations.fill_(location), weights
    )
    assert not any(result.any() for result in results)


def test_thread_count_changes_no_bit_and_is_left_alone():
    before, results = torch.get_num_threads(), []
    try:
        for threads in (1, 2):
            torch.set_num_threads(threads)
            results.append(output_and_gradients(ms_deform_attn, *random_inputs(CASES[0])))
            assert torch.get_num_threads() == threads
    finally:
        torch.set_num_threads(before)
    assert all(map(torch.equal, *results))


def test_inconsistent_shapes_are_refused():
    value, shapes, locations, weights = random_inputs(CASES[0])
    for arguments in [
        (value[:, 1:], shapes, locations, weights),
        (value[:1], shapes, locations, weights),
        (value, shapes, locations[:, 1:], weights),
        (value, shapes, locations[:, :, :, :2], weights[:, :, :, :2]),
    ]:
        with pytest.raises(ValueError, match="expected value"):
            ms_deform_attn(*arguments)
