from collections import Counter

import numpy as np
import pytest

from ssdd_eval.detections import rank


@pytest.mark.parametrize("seed", range(12))
def test_detections_rank_by_score_then_image_then_row(seed):
    """Scores that differ only in their last bits, both zeros, and more images than 16 bits can number."""
    rng = np.random.default_rng(seed)
    score = rng.choice([0.0, -0.0, 5e-324, 0.3, -0.3, 1e300, -1e300, rng.normal()], 500)
    score *= 1 + rng.integers(0, 4, 500) * 2.0**-52
    image = rng.choice(rng.integers(0, (5, 300, 70_000)[seed % 3], 9), 500)
    expected, seen = [], Counter()
    for row in sorted(range(500), key=lambda row: (-score[row], image[row], row)):
        if seen[image[row]] < 50:
            expected.append((row, seen[image[row]]))
        seen[image[row]] += 1
    assert list(zip(*rank(image, score, 50), strict=True)) == expected
