"""Which test images to show first, as indices among the test images, and which run to show on them."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..metrics import Count, Metric
from ..tasks import Task
from .methods import Method, Run
from .notation import TEXT, scaled

Tallies = Mapping[str, Ints]  # from `Report.tallies`
ROUNDING_ERROR = 1e-12


def worst_first(tallies: Tallies, errors: Sequence[Count], among: Bools) -> list[int]:
    """The images `among`, by their number of these errors."""
    totals = np.sum([tallies[error.key] for error in errors], axis=0)
    images = np.flatnonzero(among)
    return images[np.argsort(-totals[images], kind="stable")].tolist()


def largest_shares_first(shares: Floats, among: Bools) -> list[int]:
    """The images `among` that have a share of a difference, whichever method it favours.

    `shares` is from `statistics.shares.image_shares`.
    """
    images = np.flatnonzero(among & (np.abs(shares) > ROUNDING_ERROR))
    return images[np.argsort(-np.abs(shares[images]), kind="stable")].tolist()


def written_share(metric: Metric, share: float) -> str:
    """With its sign, and one digit more than a score has, since one image's share is small."""
    return f"{scaled(metric, share):+.2f}".replace("-", TEXT.minus)


def typical_run(task: Task, method: Method) -> Run:
    """The median run by the ranking metric. Of two middle ones it is the lower, so it is never the best."""
    key = task.ranking_metric.key
    runs = sorted(method.runs, key=lambda run: (run.report["subsets"]["all"][key] or 0, run.digest or ""))
    return runs[(len(runs) - 1) // 2]
