"""The paper's Table 6, and two more rows for its formulas as printed."""

from typing import Any, NamedTuple

import numpy as np
from scipy.stats import norm, t

from ssdd_eval import Report
from ssdd_eval.arrays import Floats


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
            difference = [row.against, _difference(own, reports[row.against], reports)]
        aps = _scores(own)
        scores = [_figure(aps.mean()), ", ".join(map(_figure, aps)), _figure(_scores(own, "APS").mean())]
        lines.append(f"| {' | '.join([name, row.title, *scores, *difference, _figure(row.paper_ap)])} |")
    if {"yolox", "gain"} <= set(reports):
        lines += [
            "",
            f"All four changes together: {_difference(reports['gain'], reports['yolox'], reports)}.",
        ]
    return "\n".join(lines) + "\n"


def _scores(reports: list[Report], metric: str = "AP") -> Floats:
    return np.array([report.subsets["all"][metric] for report in reports], float)


def _difference(own: list[Report], other: list[Report], reports: dict[str, list[Report]]) -> str:
    """The interval covers the choice of test images and, if there are several seeds, the choice of seed."""
    gap = _scores(own).mean() - _scores(other).mean()
    own_resampled, other_resampled = (
        np.mean([each.resampled["all"] for each in row], 0) for row in (own, other)
    )
    reach = norm.ppf(0.975) * np.nanstd(own_resampled - other_resampled)
    if len(own) > 1:
        # A few seeds say little of one row's spread, so all rows that learned anything share one.
        spreads = [_scores(row).var(ddof=1) for row in reports.values() if _scores(row).any()] or [0.0]
        error = np.sqrt(2 * np.mean(spreads) / len(own))
        reach = np.hypot(reach, t.ppf(0.975, len(spreads) * (len(own) - 1)) * error)
    return f"{gap:+.3f} [{gap - reach:+.3f}, {gap + reach:+.3f}]"


def _figure(value: float | None) -> str:
    return "" if value is None or np.isnan(value) else f"{value:.3f}"
