"""What a table of methods can have as a column: a metric on a subset, or a stated cost."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from ..errors import SSDDError
from ..metrics import Metric
from ..tasks import Task
from .methods import Method, quoted
from .notation import Notation, subset_title

PRIME = "′"


@dataclass(frozen=True)
class MetricColumn:
    subset: str
    metric: Metric
    is_primed: bool = False  # if an earlier metric of the task has the same symbol

    @property
    def key(self) -> str:
        return f"{self.subset}.{self.metric.key}"

    def heading_lines(self, notation: Notation) -> list[str]:
        heading = notation.heading(self.metric)
        if self.is_primed and not notation.shows_keys:
            heading += notation.escape(PRIME)
        return [heading] if self.subset == "all" else [notation.escape(subset_title(self.subset)), heading]


@dataclass(frozen=True)
class CostColumn:
    key: str  # among a run's stated details
    title: tuple[str, ...]  # in lines
    better: str
    decimals: int
    depends_on_hardware: bool = False

    def heading_lines(self, notation: Notation) -> list[str]:
        return list(self.title)

    def written(self, value: float) -> str:
        """A small cost keeps two figures."""
        return f"{value:.{self.decimals}f}" if value >= 1 else f"{value:#.2g}"


TableColumn = MetricColumn | CostColumn
COSTS = {
    cost.key: cost
    for cost in (
        CostColumn("parameters", ("Params", "(M)"), "lower", 2),
        CostColumn("gflops", ("GFLOPs",), "lower", 1),
        CostColumn("fps", ("FPS",), "higher", 1, depends_on_hardware=True),
    )
}


def every_column(task: Task, subsets: Iterable[str]) -> dict[str, TableColumn]:
    """By key, such as "inshore.AP50" or "gflops"."""
    first_with_symbol: dict[tuple[str, str], Metric] = {}
    for metric in task.metrics.values():
        first_with_symbol.setdefault((metric.symbol, metric.subscript), metric)
    columns = [
        MetricColumn(subset, metric, metric not in first_with_symbol.values())
        for subset in subsets
        for metric in task.metrics.values()
    ]
    return {**{column.key: column for column in columns}, **COSTS}


def choose_columns(
    task: Task, subsets: Collection[str], keys: str | Sequence[str] | None, methods: Sequence[Method] = ()
) -> list[TableColumn]:
    """By default, the task's usual columns on the subsets that there are, and the costs that are stated.

    A metric alone means it on all images, and a subset alone means its ranking metric.
    """
    known = every_column(task, subsets)
    if not keys:
        stated = [key for key in COSTS if any(method.stated(key) for method in methods)]
        return [known[key] for key in (*task.table_columns, *stated) if key in known]
    in_any_case = {key.casefold(): column for key, column in known.items()}
    chosen = []
    for key in filter(None, map(str.strip, keys.split(",") if isinstance(keys, str) else keys)):
        spellings = [key, f"all.{key}", f"{key}.{task.ranking_metric.key}"]
        found = [known.get(each) or in_any_case.get(each.casefold()) for each in spellings]
        if not (column := next(filter(None, found), None)):
            raise SSDDError(
                f"There is no column {quoted(key)}. A column is SUBSET.METRIC, or one of {', '.join(COSTS)}. "
                f"The subsets are {', '.join(subsets)}. "
                f"The metrics of {task.name} are {', '.join(task.metrics)}."
            )
        chosen.append(column)
    return list(dict.fromkeys(chosen)) or choose_columns(task, subsets, None, methods)
