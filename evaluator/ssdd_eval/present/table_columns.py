"""What a table of methods can have as a column: a metric on a subset, or a stated or measured cost."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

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
    key: str
    title: tuple[str, ...]  # in lines
    better: str
    decimals: int
    depends_on_hardware: bool = False
    measured_as: str = ""  # its name in a run's `cost`; without one, `key` is among the stated details

    def values(self, method: Method) -> list[float]:
        return method.measured(self.measured_as) if self.measured_as else method.stated(self.key)

    def heading_lines(self, notation: Notation) -> list[str]:
        return list(self.title)

    def written(self, value: float) -> str:
        """A small cost keeps two figures."""
        return f"{value:.{self.decimals}f}" if value >= 1 else f"{value:#.2g}"


TableColumn = MetricColumn | CostColumn
STATED_COSTS = {
    cost.key: cost
    for cost in (
        CostColumn("parameters", ("Params", "(M)"), "lower", 2),
        CostColumn("gflops", ("GFLOPs",), "lower", 1),
        CostColumn("fps", ("FPS",), "higher", 1, depends_on_hardware=True),
    )
}
# What a site measured when it ran a model, by the name in an entry's "cost".
MEASURED_COSTS = {
    name: CostColumn(key, ("Measured", title), "lower", decimals, measured_as=name)
    for name, key, title, decimals in (
        ("parameters", "measured_parameters", "params (M)", 2),
        ("gflops", "measured_gflops", "GFLOPs", 1),
        ("milliseconds", "milliseconds", "ms", 1),
    )
}
COSTS = STATED_COSTS | {cost.key: cost for cost in MEASURED_COSTS.values()}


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
    """By default, the task's usual columns on the subsets that there are, and the costs that any row has.

    A metric alone means it on all images, and a subset alone means its ranking metric.
    """
    known = every_column(task, subsets)
    if not keys:
        costs = [key for key, cost in COSTS.items() if any(map(cost.values, methods))]
        return _told_apart([known[key] for key in (*task.table_columns, *costs) if key in known])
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
    return _told_apart(list(dict.fromkeys(chosen))) or choose_columns(task, subsets, None, methods)


def _told_apart(columns: list[TableColumn]) -> list[TableColumn]:
    """Beside a measured cost, a stated one says so in its heading."""
    if not any(column in MEASURED_COSTS.values() for column in columns):
        return columns
    return [
        replace(column, title=("Stated", " ".join(column.title)))
        if isinstance(column, CostColumn) and not column.measured_as
        else column
        for column in columns
    ]
