"""The numbers of a table of methods: means over runs, the best of each column, and differences."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..statistics.differences import Difference, paired_difference
from ..statistics.estimates import TOO_FEW_IMAGES, Estimate, mean_of_runs
from .methods import Method
from .notation import TEXT
from .table_columns import CostColumn, MetricColumn, TableColumn


@dataclass(frozen=True)
class Cell:
    """In a report's units, so fractions and not percent."""

    mean: float | None  # None where the subset has no such ship, or the method lacks the cost
    sd: float | None = None  # None for one run, and for a cost
    values: tuple[float | None, ...] = ()  # of each run
    is_best: bool = False
    difference: Difference | None = None  # from the chosen row

    @property
    def has_too_few_images(self) -> bool:
        return self.difference is not None and has_too_few_images(self.difference.why_untested)

    def to_dict(self, has_differences: bool) -> dict[str, Any]:
        cell = {"mean": self.mean, "sd": self.sd, "values": list(self.values), "best": self.is_best}
        if not has_differences:
            return cell
        difference = self.difference or Difference(None)
        return cell | {
            "difference": difference.value,
            "difference_interval": list(difference.interval) if difference.interval else None,
            "p_value": difference.p_value,
            "significant": difference.significant,
            "why_untested": difference.why_untested,
        }


def has_too_few_images(why_untested: str | None) -> bool:
    return why_untested == TOO_FEW_IMAGES


def column_cells(column: TableColumn, methods: Sequence[Method], against: int | None) -> list[Cell]:
    """One for each method."""
    if isinstance(column, CostColumn):
        return _cost_cells(column, methods)
    estimates = [_estimate(column, method, is_compared=against is not None) for method in methods]
    cells = [Cell(estimate.mean, estimate.sd, estimate.values) for estimate in estimates]
    if against is not None:
        for index, estimate in enumerate(estimates):
            if index != against:
                cells[index] = replace(
                    cells[index], difference=paired_difference(estimate, estimates[against])
                )
    printed = [TEXT.value(column.metric, cell.mean) for cell in cells]
    return _with_best(cells, printed, column.metric.better)


def _estimate(column: MetricColumn, method: Method, is_compared: bool) -> Estimate:
    """Resampling takes time, so it is asked for only where there is something to test."""
    subset, key = column.subset, column.metric.key
    values = tuple(run.report["subsets"].get(subset, {}).get(key) for run in method.runs)
    if is_compared and column.metric.is_tested and None not in values:
        return mean_of_runs(run.estimate(subset, key) for run in method.runs)
    return Estimate(values)


def _cost_cells(column: CostColumn, methods: Sequence[Method]) -> list[Cell]:
    costs = [tuple(column.values(method)) for method in methods]
    cells = [Cell(statistics.mean(values) if values else None, values=values) for values in costs]
    if column.depends_on_hardware and has_unlike_hardware(methods):
        return cells
    printed = ["" if cell.mean is None else column.written(cell.mean) for cell in cells]
    return _with_best(cells, printed, column.better)


def has_unlike_hardware(methods: Sequence[Method]) -> bool:
    timed = [method for method in methods if method.stated("fps")]
    return len({name.casefold() for method in timed for name in method.stated("hardware")}) > 1


def _with_best(cells: list[Cell], printed: list[str], better: str) -> list[Cell]:
    """Means that are printed alike are equally good. A value with no rival is not the best."""
    known = [(cell.mean, text) for cell, text in zip(cells, printed, strict=True) if cell.mean is not None]
    if better == "neither" or len(known) < 2:
        return cells
    _, best = min(known) if better == "lower" else max(known)
    return [replace(cell, is_best=text == best) for cell, text in zip(cells, printed, strict=True)]
