import json
import math

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter
from scipy.spatial.distance import cdist

from vos_d2.evaluation import j_and_f


def test_matches_every_published_davis_value(sample_data):
    folder = sample_data / "davis_scores"
    published = json.loads((folder / "published.json").read_text())
    assert len(published) == 3
    for video, expected in published.items():
        predicted, truth = (
            np.stack([Image.open(path) for path in sorted((folder / kind / video).glob("*.png"))])
            for kind in ("osvos", "truth")
        )
        for name, actual in zip("JF", j_and_f(predicted, truth), strict=True):
            errors = abs(actual[1:-1] - np.array(expected[name], float))
            print(f"{video} {name}: {len(errors)} values, off by at most {errors.max():.5f}")
            assert errors.max() <= 0.001


def boundary_points(mask):
    return [
        (y, x)
        for y, x in np.ndindex(mask.shape)
        if (mask[y : y + 2, x : x + 2] != mask[y, x]).any()
    ]


@pytest.mark.parametrize("seed", range(20))
def test_matches_the_definition_on_random_blobs(seed):
    rng = np.random.default_rng(seed)
    size, tolerance = rng.integers(8, 40, 2), rng.choice([0.008, 0.05])
    fields = gaussian_filter(rng.standard_normal((2, *size)), (0, 2, 2))
    predicted, truth = (field > np.quantile(field, rng.uniform(0.3, 0.98)) for field in fields)
    near = cdist(boundary_points(predicted), boundary_points(truth))
    near = near <= math.ceil(tolerance * math.hypot(*size))
    precision, recall = near.any(1).mean(), near.any(0).mean()

    j, f = j_and_f(predicted[None], truth[None], tolerance)
    assert j[0] == pytest.approx((predicted & truth).sum() / (predicted | truth).sum())
    assert f[0] == pytest.approx(2 * precision * recall / (precision + recall or 1))


def test_empty_and_full_masks():
    empty, full, dot = np.zeros((3, 9, 9), bool)
    full[:], dot[4, 4] = True, True
    j, f = j_and_f([empty, empty, full, full], [empty, dot, full, empty])
    assert (j.tolist(), f.tolist()) == ([1, 0, 1, 0], [1, 0, 1, 1])


def test_masks_of_different_sizes_are_refused():
    with pytest.raises(ValueError, match="one size"):
        j_and_f(np.zeros((2, 1, 9)), np.zeros((2, 9, 9)))
