"""Which images a difference between two methods comes from."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from ..arrays import Floats


class Scored(Protocol):
    def image_losses(self, subset: str) -> Floats: ...


def image_shares(runs_a: Sequence[Scored], runs_b: Sequence[Scored], subset: str) -> Floats:
    """Each test image's share of A's ranking metric minus B's, given a `Report` for each of their runs.

    The shares add up to the difference. A share is above 0 where A does better, and 0 outside the subset.
    """
    lost_a, lost_b = (
        np.mean([run.image_losses(subset) for run in runs], axis=0) for runs in (runs_a, runs_b)
    )
    return lost_b - lost_a
