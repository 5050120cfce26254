"""J and F, beside the vos-benchmark package."""

import numpy as np

from vos_d2.evaluation.region_boundary import j_and_f

from .inputs import moving_blob
from .race import Unavailable, Work

FRAMES = 10


def _masks(size: tuple[int, int]) -> list[np.ndarray]:
    return [moving_blob((FRAMES, *size), seed).view(np.uint8) for seed in (0, 1)]


def ours(size: tuple[int, int]) -> Work:
    predicted, truth = _masks(size)
    return lambda: j_and_f(predicted, truth)


def peer(size: tuple[int, int]) -> Work:
    try:
        from vos_benchmark.evaluator import Evaluator
    except ImportError as error:
        raise Unavailable("pip install vos-benchmark") from error
    masks = _masks(size)

    def work() -> list[list[float]]:
        evaluator = Evaluator()
        for pair in zip(*masks, strict=True):
            evaluator.feed_frame(*pair)
        return [evaluator.object_iou[1], evaluator.boundary_f[1]]

    np.testing.assert_allclose(np.array(work()), j_and_f(masks[0], masks[1]), rtol=1e-12)
    return work
