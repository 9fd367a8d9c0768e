"""Two methods on every subset, as `ssdd compare` shows them."""

from collections.abc import Mapping
from typing import Any

from ..tasks import TASKS, Task
from .methods import Method
from .notation import TERMINAL, TOO_FEW_IMAGES
from .table_cells import column_cells, has_too_few_images
from .table_columns import MetricColumn
from .tables import Column, Values


def compare_methods(task: Task, a: Method, b: Method) -> dict[str, Any]:
    """As `Comparison.to_dict()`. With several runs, "a" and "b" are lists, and each subset has spreads."""
    key, has_seeds = task.ranking_metric.key, len(a.runs) > 1 or len(b.runs) > 1
    subsets = {}
    for subset in a.runs[0].report["subsets"]:
        cell_a, cell_b = column_cells(MetricColumn(subset, task.ranking_metric), [a, b], against=1)
        test = cell_a.to_dict(has_differences=True)
        subsets[subset] = {
            f"{key}_a": cell_a.mean,
            f"{key}_b": cell_b.mean,
            **({"sd_a": cell_a.sd, "sd_b": cell_b.sd} if has_seeds else {}),
            "difference_ci": test["difference_interval"],
            **{name: test[name] for name in ("difference", "significant", "p_value", "why_untested")},
        }
    reports_a, reports_b = ([run.report for run in method.runs] for method in (a, b))
    reports = {"a": reports_a, "b": reports_b} if has_seeds else {"a": reports_a[0], "b": reports_b[0]}
    return {"task": task.name, **reports, "subsets": subsets}


def comparison_table(comparison: Mapping[str, Any]) -> list[Column]:
    """`compare_methods` or `Comparison.to_dict()`, with a row for each subset."""
    metric = TASKS[comparison["task"]].ranking_metric
    rows = list(comparison["subsets"].values())
    means = [
        Column(
            f"{metric.key} of {side.upper()}",
            [TERMINAL.mean(metric, row[f"{metric.key}_{side}"], row.get(f"sd_{side}")) for row in rows],
        )
        for side in "ab"
    ]
    intervals = [TERMINAL.difference_interval(metric, row["difference_ci"]) for row in rows]
    return [
        Column("subset", list(comparison["subsets"]), is_text=True),
        *means,
        Column("A - B", [TERMINAL.difference(metric, row["difference"]) for row in rows]),
        Column(TERMINAL.interval_heading, intervals),
        Column("p", [TERMINAL.p_value(row["p_value"]) for row in rows]),
        Column("verdict", [_verdict(row) for row in rows], is_text=True),
    ]


def _verdict(row: Values) -> str:
    if row["significant"] is None:
        return TOO_FEW_IMAGES if has_too_few_images(row["why_untested"]) else TERMINAL.missing
    if not row["significant"]:
        return "cannot tell"
    return "A is better" if row["difference"] > 0 else "B is better"
