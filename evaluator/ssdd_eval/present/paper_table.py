"""The Python call for a paper's table."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

from ..datasets.model import Dataset
from ..errors import SSDDError
from ..reading import File
from ..tasks import find_task
from .method_table import Table, find_row, make_table
from .methods import Method, check_comparable, quoted, score_methods
from .table_columns import STATED_COSTS


def table(
    rows: Mapping[str, Any],
    dataset: Dataset | None = None,
    task: str = "bbox",
    *,
    columns: str | Sequence[str] | None = None,
    against: str | None = None,
    costs: Mapping[str, Mapping[str, float]] | None = None,
    title: str | None = None,
    box_format: str | None = None,
    angle: str | None = None,
    id_map: File | None = None,
    threshold: float | None = None,
) -> Table:
    """Makes a table of methods, each as the mean and the spread of its runs.

    The result has `text()`, `markdown()`, `csv()`, `latex()`, `to_dict()` and `warnings`. The last four
    arguments are those of `evaluate`, and apply to all predictions.

    Args:
        rows: Each method's name, with one run or a list of runs, such as one for each seed. A run is a
            `Report`, predictions in any form that `evaluate` takes, or an entry from `Client.run`.
        dataset: From `load_dataset`. It is not needed if all runs are scored already.
        task: A key of `TASKS`.
        columns: Such as ["all.AP", "inshore.AP50", "fps"]. The default is the task's usual table.
        against: The name of the row from which the others' differences are taken and tested.
        costs: By a row's name, any of its "parameters" in millions, "gflops" and "fps".
        title: The first sentence of the caption.

    Raises:
        Refusal: If some predictions cannot be scored. It says which.
        SSDDError: If the runs cannot be compared, or a column or a row does not exist.

    Example:
        >>> rows = {"Both seeds": ["predictions.json", "baseline.json"], "One seed": "baseline.json"}
        >>> table = ssdd_eval.table(rows, demo, "bbox", columns=["all.AP", "inshore.AP50"])
        >>> print(table)
        method      runs          AP  inshore.AP50
        Both seeds     2  ... ± ...
        >>> list(table.to_dict()["rows"][0]["cells"]["all.AP"])
        ['mean', 'sd', 'values', 'best']
        >>> table.latex().splitlines()[0]
        '% Needs \\\\usepackage{booktabs,graphicx}.'
    """
    chosen = find_task(task, dataset)
    reading = {"box_format": box_format, "angle": angle, "id_map": id_map, "threshold": threshold}
    methods = score_methods(rows, dataset, task, **reading)
    check_comparable(chosen, methods)
    state_costs(methods, costs or {})
    return make_table(chosen, methods, columns, against, title)


def state_costs(methods: Sequence[Method], costs: Mapping[str, Mapping[str, float]]) -> None:
    """Gives each named method its costs, in place of any that its entries state."""
    for name, stated in costs.items():
        for key, value in stated.items():
            if key not in STATED_COSTS:
                raise SSDDError(
                    f"{quoted(key)} is not a stated cost. The costs are {', '.join(STATED_COSTS)}."
                )
            if not (isinstance(value, Real) and 0 <= float(value) < math.inf):
                raise SSDDError(f"The {key} of {quoted(name)} must be a number, 0 or more.")
        methods[find_row(methods, name)].details = {key: float(value) for key, value in stated.items()}
