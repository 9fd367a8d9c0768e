"""A paper's table of methods, with one content in text, Markdown, CSV, LaTeX, HTML and JSON."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

from ..datasets.model import SSDD
from ..errors import SSDDError
from ..tasks import Task
from . import captions, latex
from .methods import Method, Run, labels, quoted, warnings_about
from .notation import LATEX, MARKDOWN, TERMINAL, TEXT, TOO_FEW_IMAGES, Notation
from .table_cells import Cell, column_cells, has_unlike_hardware
from .table_columns import PRIME, CostColumn, MetricColumn, TableColumn, choose_columns
from .tables import (
    BYTE_ORDER_MARK,
    Column,
    csv_lines,
    in_blocks,
    markdown_lines,
    printable,
    text_lines,
    text_width,
)

CAPTION_WIDTH = 100  # in a terminal's columns


@dataclass(frozen=True)
class Row:
    name: str  # with the owner, where another row has the same
    method: Method
    cells: Sequence[Cell]


@dataclass(frozen=True)
class Written:
    """A table in one notation, with all text escaped."""

    headings: list[list[str]]  # the lines of each
    # Each row's lines of cells: its scores, and then any differences, intervals and p-values.
    rows: list[list[list[str]]]

    @property
    def row_starts(self) -> list[int]:
        return [0, *accumulate(map(len, self.rows[:-1]))]

    def columns(self, headings: Sequence[str]) -> list[Column]:
        lines = [line for row in self.rows for line in row]
        return [
            Column(heading, [line[index] for line in lines], is_text=index == 0)
            for index, heading in enumerate(headings)
        ]


@dataclass(frozen=True, repr=False)
class Table:
    """Methods side by side. `ssdd_eval.table` makes one, and printing it gives its `text`."""

    task: Task
    columns: Sequence[TableColumn]
    rows: Sequence[Row]
    against: Row | None
    title: str  # the caption's first words
    warnings: list[str]

    def __repr__(self) -> str:
        return self.text()

    def _repr_markdown_(self) -> str:
        """For notebooks."""
        return self.markdown()

    def to_dict(self) -> dict[str, Any]:
        """Plain data for JSON, in fractions."""
        return {
            **self._provenance(),
            "columns": [column.key for column in self.columns],
            "against": self.against.name if self.against else None,
            "rows": [
                {
                    "name": row.name,
                    "owner": row.method.owner or None,
                    "runs": len(row.method.runs),
                    "sources": [run.source for run in row.method.runs],
                    "cells": {
                        column.key: cell.to_dict(self.against is not None)
                        for column, cell in zip(self.columns, row.cells, strict=True)
                    },
                }
                for row in self.rows
            ],
            "warnings": self.warnings,
        }

    def text(self, width: int | None = None, bold: bool = False) -> str:
        """Columns past `width` go into further blocks below. `bold` marks the best, for a terminal."""
        written = self.written(TERMINAL, indent="  ")
        keys = [column.key.removeprefix("all.") for column in self.columns]
        names, runs, *scores = written.columns(["method", "runs", *keys])
        for index, column in enumerate(scores if bold else []):
            starts = zip(self.rows, written.row_starts, strict=True)
            scores[index] = replace(column, bold=[start for row, start in starts if row.cells[index].is_best])
        blocks = in_blocks([names, runs, *scores], lambda block: text_width(block) <= (width or math.inf))
        caption = printable(" ".join(self.notes(TERMINAL)))
        parts = [*map(text_lines, blocks), textwrap.wrap(caption, min(width or CAPTION_WIDTH, CAPTION_WIDTH))]
        return "\n\n".join(map("\n".join, parts)) + "\n"

    def markdown(self) -> str:
        """A pipe table, and its caption as a paragraph."""
        written = self.written(MARKDOWN, indent="\N{EM SPACE}")
        lines = markdown_lines(written.columns([" ".join(heading) for heading in written.headings]))
        return "\n".join([*lines, "", printable(MARKDOWN.escape(" ".join(self.notes(MARKDOWN)))), ""])

    def csv(self) -> str:
        """A line for each row, with the numbers of `to_dict`. Save it as UTF-8."""
        records = [dict(self._csv_fields(row)) for row in self.rows]
        return BYTE_ORDER_MARK + "".join(csv_lines([records[0], *(each.values() for each in records)]))

    def latex(self, width: float = latex.TEXT_WIDTH, label: str = "") -> str:
        """A float that needs booktabs and graphicx, or several for a table longer than a page.

        `width` is that of the paper's text, in points. `label` is for LaTeX's references.
        """
        written = self.written(LATEX, indent=r"\quad ")
        headings = [latex.heading_cell(lines) for lines in written.headings]

        def with_names_wrapped(length: int) -> list[Column]:
            for row, lines in zip(self.rows, written.rows, strict=True):
                lines[0][0] = latex.name_cell(row.name, length=length)
            return written.columns(headings)

        # Names get shorter lines where that keeps more columns together.
        layouts = map(with_names_wrapped, (latex.NAME_LINE_LENGTH, latex.NARROW_NAME_LINE_LENGTH))
        columns = min(layouts, key=lambda layout: len(latex.blocks_within(width, layout)))
        return latex.floats(self.notes(LATEX), columns, written.row_starts, width=width, label=label)

    def written(self, notation: Notation, indent: str = "") -> Written:
        """`indent` goes before the title of each line under a row's scores."""
        headings = [["Method"], ["Runs"], *(column.heading_lines(notation) for column in self.columns)]
        return Written(headings, [list(self._lines(row, notation, indent)) for row in self.rows])

    def notes(self, notation: Notation = TEXT) -> list[str]:
        """The caption, as sentences of plain text. It explains only what this table shows."""
        cells = [cell for row in self.rows for cell in row.cells]
        metric_columns = [column for column in self.columns if isinstance(column, MetricColumn)]
        notes = [f"{self.title.rstrip('.')}.", *captions.units(column.metric for column in metric_columns)]
        if any(cell.sd is not None for cell in cells):
            notes.append(captions.SPREAD)
        if notation is not TERMINAL and any(cell.is_best for cell in cells):
            notes.append("The best of each column is in bold.")
        if not notation.shows_keys and any(column.is_primed for column in metric_columns):
            notes.append(f"A prime ({PRIME}) marks the dataset’s own size bins, in place of COCO’s.")
        notes += self._notes_on_differences(cells)
        notes += self._notes_on_costs()
        thresholds = {report.get("threshold") for report in self._reports}
        if len(thresholds) > 1:
            notes.append("The runs state different score thresholds.")
        elif None not in thresholds:
            notes.append(f"The score threshold is {thresholds.pop():g}.")
        if any(cell.mean is None for cell in cells):
            notes.append("A dash means that there is no value.")
        return [*notes, captions.provenance(self._reports)]

    @property
    def _methods(self) -> list[Method]:
        return [row.method for row in self.rows]

    @property
    def _runs(self) -> list[Run]:
        return [run for method in self._methods for run in method.runs]

    @property
    def _reports(self) -> list[Any]:
        return [run.report for run in self._runs]

    def _provenance(self) -> dict[str, Any]:
        return {key: self._reports[0][key] for key in ("dataset", "task", "labels", "protocol")}

    def _notes_on_costs(self) -> Iterator[str]:
        costs = [column for column in self.columns if isinstance(column, CostColumn)]
        has_measured = any(column.measured_as for column in costs)
        if has_measured:
            yield captions.MEASURED
        if any(run.details.get(column.key) for column in costs for run in self._runs):
            yield f"{'Other costs' if has_measured else 'Costs'} are as the authors state them."
        if any(column.depends_on_hardware for column in costs) and has_unlike_hardware(self._methods):
            yield "The stated speeds come from different hardware."

    def _notes_on_differences(self, cells: Sequence[Cell]) -> Iterator[str]:
        differences = [cell.difference for cell in cells if cell.difference]
        if not self.against or not differences:
            return
        yield f"Each difference is from {self.against.name}."
        if any(difference.interval for difference in differences):
            yield (
                "Its interval and p-value come from a paired bootstrap over images, and count the spread "
                "between seeds. They are not corrected for the number of comparisons."
            )
            if any(len(method.runs) == 1 for method in self._methods):
                yield "For a single run, the spread is assumed."
        if any(difference.significant for difference in differences):
            yield "An asterisk marks p < 0.05."
        if any(cell.has_too_few_images for cell in cells):
            yield "Where too few images have such ships, there is no verdict."

    def _lines(self, row: Row, notation: Notation, indent: str) -> Iterator[list[str]]:
        pairs = list(zip(self.columns, row.cells, strict=True))
        yield [notation.escape(row.name), str(len(row.method.runs)), *(_score(*p, notation) for p in pairs)]
        tests = zip(*(_test(*pair, notation) for pair in pairs), strict=True)
        for title, texts in zip(("difference", notation.interval_heading, "p-value"), tests, strict=True):
            if any(texts):
                yield [indent + title, "", *texts]

    def _csv_fields(self, row: Row) -> Iterator[tuple[str, Any]]:
        yield from {"method": row.name, "runs": len(row.method.runs)}.items()
        for column, cell in zip(self.columns, row.cells, strict=True):
            yield column.key, cell.mean
            if isinstance(column, CostColumn):
                continue
            yield f"{column.key}_sd", cell.sd
            if self.against:
                fields = cell.to_dict(has_differences=True)
                ends = fields["difference_interval"] or (None, None)
                fields["difference_low"], fields["difference_high"] = ends
                for name in ("difference", "difference_low", "difference_high", "p_value", "why_untested"):
                    yield f"{column.key}_{name}", fields[name]
        if self.against:
            yield "against", self.against.name
        yield from self._provenance().items()


def _score(column: TableColumn, cell: Cell, notation: Notation) -> str:
    if isinstance(column, MetricColumn):
        return notation.mean(column.metric, cell.mean, cell.sd, cell.is_best)
    if cell.mean is None:
        return notation.missing
    cost = column.written(cell.mean)
    return notation.best_form.format(cost) if cell.is_best else cost


def _test(column: TableColumn, cell: Cell, notation: Notation) -> tuple[str, str, str]:
    """The difference, its interval and its p-value."""
    difference = cell.difference
    if isinstance(column, CostColumn) or difference is None or difference.value is None:
        return "", "", ""
    size = notation.difference(column.metric, difference.value)
    if difference.interval is None:
        return size, TOO_FEW_IMAGES if cell.has_too_few_images else "not tested", ""
    return (
        notation.significant_form.format(size) if difference.significant else size,
        notation.difference_interval(column.metric, difference.interval),
        notation.p_value(difference.p_value),
    )


def make_table(
    task: Task,
    methods: Sequence[Method],
    columns: str | Sequence[str] | None = None,
    against: str | int | None = None,
    title: str | None = None,
) -> Table:
    """The runs must be comparable; `check_comparable` tells. `against` is a row's name or its index."""
    names, report = labels(methods), methods[0].runs[0].report
    chosen = choose_columns(task, report["subsets"], columns, methods)
    index = find_row(methods, against) if isinstance(against, str) else against
    cells = zip(*(column_cells(column, methods, index) for column in chosen), strict=True)
    rows = [Row(*parts) for parts in zip(names, methods, cells, strict=True)]
    dataset = SSDD.upper() if report["dataset"] == SSDD else report["dataset"]
    title = title or f"{task.shapes.capitalize()} on the test split of {dataset}"
    return Table(task, chosen, rows, None if index is None else rows[index], title, warnings_about(methods))


def find_row(methods: Sequence[Method], name: str) -> int:
    """By the name that the table shows, or by one that only one method has."""
    shown = labels(methods)
    for names in (shown, [method.name for method in methods]):
        if names.count(name.strip()) == 1:
            return names.index(name.strip())
    raise SSDDError(f"No single row is named {quoted(name)}. The rows are {', '.join(map(quoted, shown))}.")
