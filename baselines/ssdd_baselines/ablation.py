"""The paper's Table 6, and two more rows for its formulas as printed."""

from typing import Any, NamedTuple

from ssdd_eval import Comparison, Report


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


def table(reports: dict[str, Report | None]) -> str:
    """Markdown. A row whose detector found nothing has no report."""
    lines = [
        "| Row | Model | AP [95% interval] | AP small | Against | Difference [paired] | Paper's AP |",
        "| --- | --- | --- | --- | --- | --- | --- |",
    ]
    for name, report in reports.items():
        row, scores, difference = ROWS[name], ["nothing found", ""], ["", ""]
        if report:
            metrics = report.subsets["all"]
            scores = [_figure(metrics["AP"], metrics["AP_ci"]), _figure(metrics["APS"])]
            if row.against and (other := reports.get(row.against)):
                paired = Comparison(report, other).to_dict()["subsets"]["all"]
                difference = [row.against, _figure(paired["difference"], paired["difference_ci"], "+")]
        lines.append(f"| {' | '.join([name, row.title, *scores, *difference, _figure(row.paper_ap)])} |")
    return "\n".join(lines) + "\n"


def _figure(value: float | None, bounds: list[float] | None = None, sign: str = "") -> str:
    if value is None:
        return ""
    return f"{value:{sign}.3f}" + (f" [{bounds[0]:{sign}.3f}, {bounds[1]:{sign}.3f}]" if bounds else "")
