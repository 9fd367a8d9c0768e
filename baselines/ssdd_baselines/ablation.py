"""The paper's Table 6, and two more rows for its formulas as printed."""

from typing import Any, NamedTuple

import numpy as np

from ssdd_eval import Report
from ssdd_eval.arrays import Floats
from ssdd_eval.statistics.differences import paired_difference
from ssdd_eval.statistics.estimates import mean_of_runs


class Row(NamedTuple):
    title: str
    settings: dict[str, Any]
    against: str | None  # the row from which it differs in one switch
    paper_ap: float | None


def _switches(count: int) -> dict[str, Any]:
    gain = "lifted" if count > 3 else "off"
    return {"s2d": count > 0, "scale_attention": count > 1, "scale_iou": count > 2, "gain": gain}


ROWS = {
    "yolox": Row("YOLOX", _switches(0), None, 0.686),
    "backbone": Row("+ S2D backbone", _switches(1), "yolox", 0.707),
    "neck": Row("+ scale-attention neck", _switches(2), "backbone", 0.721),
    "iou": Row("+ Scale IoU", _switches(3), "neck", 0.736),
    "gain": Row("+ small-ship gain", _switches(4), "iou", 0.753),
    "printed-iou": Row("Scale IoU as printed", _switches(3) | {"k1": 2.0}, "iou", None),
    "printed-gain": Row("Gain as printed", _switches(4) | {"gain": "printed"}, "gain", None),
}


def table(reports: dict[str, list[Report]]) -> str:
    """Markdown, from each row's reports: one for each seed."""
    lines = [
        "| Row | Model | Mean AP | By seed | AP small | Against | Difference [95% interval] | Paper's AP |",
        "| --- | --- | --- | --- | --- | --- | --- | --- |",
    ]
    for name, own in reports.items():
        row, difference = ROWS[name], ["", ""]
        if row.against in reports:
            difference = [row.against, _difference(own, reports[row.against])]
        aps = _scores(own)
        scores = [_figure(aps.mean()), ", ".join(map(_figure, aps)), _figure(_scores(own, "APS").mean())]
        lines.append(f"| {' | '.join([name, row.title, *scores, *difference, _figure(row.paper_ap)])} |")
    if {"yolox", "gain"} <= set(reports):
        lines += ["", f"All four changes together: {_difference(reports['gain'], reports['yolox'])}."]
    return "\n".join(lines) + "\n"


def _scores(reports: list[Report], metric: str = "AP") -> Floats:
    return np.array([report.subsets["all"][metric] for report in reports], float)


def _difference(own: list[Report], other: list[Report]) -> str:
    """The interval covers the choice of test images and of seeds."""
    gap = paired_difference(*(mean_of_runs(run.estimate("all") for run in runs) for runs in (own, other)))
    if gap.value is None:
        return ""
    interval = "[{:+.3f}, {:+.3f}]".format(*gap.interval) if gap.interval else "[too few images]"
    return f"{gap.value:+.3f} {interval}"


def _figure(value: float | None) -> str:
    return "" if value is None or np.isnan(value) else f"{value:.3f}"
