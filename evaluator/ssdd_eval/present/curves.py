"""Precision-recall charts."""

from collections.abc import Iterable, Sequence

from ..protocol import RECALL_POINTS
from .charts import Axis, Chart, Series, line

RECALL, PRECISION = Axis.linear("Recall, %", 0, 100), Axis.linear("Precision, %", 0, 100)
OVERLAPS = {"0.50": "IoU 0.50", "0.75": "IoU 0.75", "mean": "Mean of IoU 0.50 to 0.95"}


def curve_chart(title: str, curves: Iterable[tuple[str, str, Sequence[float]]]) -> Chart:
    """Each curve is a label, a style and the precision at each recall point."""
    series = [
        Series(label, style, line(RECALL, PRECISION, 100 * RECALL_POINTS, [100 * at for at in precision]))
        for label, style, precision in curves
    ]
    return Chart(title, RECALL, PRECISION, series)
