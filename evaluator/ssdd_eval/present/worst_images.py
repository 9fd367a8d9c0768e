"""Which test images to show first. Each function returns indices among the test images."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..arrays import Bools, Ints
from ..metrics import Count

Tallies = Mapping[str, Ints]  # from `Report.tallies`


def worst_first(tallies: Tallies, errors: Sequence[Count], among: Bools) -> list[int]:
    """The images `among`, by their number of these errors."""
    totals = np.sum([tallies[error.key] for error in errors], axis=0)
    images = np.flatnonzero(among)
    return images[np.argsort(-totals[images], kind="stable")].tolist()


def most_different_first(a: Tallies, b: Tallies, errors: Sequence[Count], among: Bools) -> list[int]:
    """Those of the images `among` on which two reports differ in the number of any of these errors."""
    gaps = np.array([a[error.key] - b[error.key] for error in errors])
    in_total, kind_by_kind = np.abs(gaps.sum(axis=0)), np.abs(gaps).sum(axis=0)
    images = np.flatnonzero(among & (kind_by_kind > 0))
    return images[np.lexsort((-kind_by_kind[images], -in_total[images]))].tolist()
