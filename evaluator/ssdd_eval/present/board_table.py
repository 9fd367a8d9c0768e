"""A board, and one entry's row, as LaTeX."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..metrics import Metric
from . import captions, latex
from .methods import with_owners
from .notation import LATEX
from .table_columns import MEASURED_COSTS
from .tables import Column, Values

LEVEL_MARK = r"$^\dagger$"
VERIFIED_MARK = r"$^\surd$"
Cells = tuple[str, ...]


@dataclass(frozen=True)
class BoardRow:
    rank: int | None
    name: str
    owner: str
    runs: int
    means: Values
    sd: Values
    interval: Sequence[float] | None  # of the ranking metric
    is_level: bool  # with the leader
    cost: Mapping[str, float] | None = None  # measured, if it is verified


def board_cells(metrics: Sequence[Metric], rows: Sequence[BoardRow]) -> list[Cells]:
    """Each row's cells, which a site can keep. The ranking metric comes first in `metrics`."""
    names = with_owners([row.name for row in rows], [row.owner for row in rows])
    written = []
    for name, row in zip(names, rows, strict=True):
        ranking, *others = (LATEX.mean(m, row.means.get(m.key), row.sd.get(m.key)) for m in metrics)
        marks = (VERIFIED_MARK if row.cost else "") + (LEVEL_MARK if row.is_level else "")
        method = latex.name_cell(name, marks, latex.NARROW_NAME_LINE_LENGTH)
        others += [
            cost.written(row.cost[key]) if row.cost else LATEX.missing for key, cost in MEASURED_COSTS.items()
        ]
        interval = LATEX.interval(metrics[0], row.interval)
        written.append((str(row.rank or LATEX.missing), method, str(row.runs), ranking, interval, *others))
    return written


def board_latex(
    metrics: Sequence[Metric],
    rows: Sequence[Cells],
    *,
    title: str,
    provenance: Mapping[str, Any],
    size_edges: Sequence[float] | None = None,
    filters: str = "",
    absent_leader: str = "",
) -> str:
    """Some or all of the `board_cells`, with a caption. All other text is plain.

    Args:
        title: The board and its subset.
        provenance: It has the "labels" and the "protocol".
        filters: What the rows were chosen by, such as `search "yolo", no extra data`.
        absent_leader: The leader's name and score, if it is not among the rows.
    """
    ranking, *others = map(LATEX.heading, metrics)
    headings = [
        "Rank",
        "Method",
        "Runs",
        ranking,
        latex.heading_cell(LATEX.interval_heading.split()),
        *others,
        *(latex.heading_cell(cost.title) for cost in MEASURED_COSTS.values()),
    ]
    cells = list(zip(*rows, strict=True)) or [()] * len(headings)
    columns = [Column(h, own, is_text=h == "Method") for h, own in zip(headings, cells, strict=True)]

    notes = [f"{title}.", *captions.units(metrics)]
    if any(cell != LATEX.missing for cell in cells[-1]):
        notes += ["A tick marks a verified method.", captions.MEASURED]
    else:
        del columns[-len(MEASURED_COSTS) :]
    if any(runs != "1" for runs in cells[2]):
        notes.append(captions.SPREAD)
    if size_edges:
        notes.append(f"Small ships are under {size_edges[0]} px², and large ones over {size_edges[1]} px².")
    if filters:
        notes.append(
            f"Only the rows that match this filter are shown: {filters}. Ranks are the whole board’s."
        )
    if absent_leader:
        notes.append(f"The leader, {absent_leader}, is not among these rows.")
    if any(LEVEL_MARK in method for method in cells[1]):
        notes.append("A dagger (†) marks a method that a paired test cannot tell from the leader.")
    return latex.floats([*notes, captions.provenance([provenance])], columns)


def entry_row(
    title: str, name: str, metrics: Sequence[Metric], means: Values, sd: Values | None = None
) -> str:
    """One row for the reader's own table, under a comment that names its columns. It needs no package."""
    cells = [LATEX.mean(metric, means.get(metric.key), (sd or {}).get(metric.key)) for metric in metrics]
    comment = f"% {' '.join(title.split())}: {', '.join(metric.key for metric in metrics)}"
    return latex.with_advice(latex.row([latex.name_cell(name), *cells]), comment)
