"""Score against time, and the methods that no other beats in both."""

import numpy as np

from ..arrays import Floats
from ..metrics import Metric
from .charts import Axis, Chart, Series
from .notation import SCALES, TEXT


def frontier(milliseconds: Floats, scores: Floats) -> list[int]:
    """The index of each method that scores higher than all that are as fast or faster. Fastest first."""
    order = np.lexsort((-scores, milliseconds))
    best_so_far = np.maximum.accumulate(scores[order])
    return order[np.diff(best_so_far, prepend=-np.inf) > 0].tolist()


def time_chart(metric: Metric, milliseconds: Floats, scores: Floats) -> Chart:
    """The frontier is drawn in steps, as no method reaches a score between two of its dots."""
    name, shown = TEXT.heading(metric), SCALES[metric.unit] * scores
    x = Axis.logarithmic("Measured milliseconds per image", milliseconds.min(), milliseconds.max())
    best = frontier(milliseconds, scores)
    corners = np.append(np.repeat(milliseconds[best], 2)[1:], x.high)
    series = [
        Series("The best score in that time", corners, np.repeat(shown[best], 2), "second"),
        Series("Others", np.delete(milliseconds, best), np.delete(shown, best), form="large_dots"),
        Series("On the frontier", milliseconds[best], shown[best], "second", "large_dots"),
    ]
    y = Axis.linear(name, max(shown.min() - 1, 0), min(shown.max() + 2, SCALES[metric.unit]))
    return Chart(f"{name} against time", x, y, series)
