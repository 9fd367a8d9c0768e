"""Scores that papers print. Nobody has checked them, so they are never ranked with scored entries."""

import csv
from collections import defaultdict
from functools import cache
from pathlib import Path

from ..models import Board, ReportedResult
from ..services.search import fold

METRICS = ("AP", "AP50", "AP75", "APS", "APM", "APL")
SMALL_SHIPS_PAPER = {
    "source": "“Improve the Performance of SAR Ship Detectors by Small Object Detection Strategies”, "
    "Remote Sensing 2024, 16(17), 3338, Table 2",
    "url": "https://doi.org/10.3390/rs16173338",
}
SHIPS_BY_SIZE = {"APS": 0.628, "APM": 0.346, "APL": 0.026}  # the same paper's Table 1
AGREEMENT = 0.02


def reported_on(board: Board) -> list[ReportedResult]:
    """The paper's rows, and then those that staff added."""
    built_in = _small_ships_table() if (board.dataset.name, board.task) == ("ssdd", "bbox") else []
    return [*built_in, *board.reported.order_by("source", "pk")]


def by_paper(results: list[ReportedResult]) -> list[list[ReportedResult]]:
    """Rows are of one table if they cite the same source and state the same split."""
    tables = defaultdict(list)
    for result in results:
        tables[_normal(result.source), _normal(result.split)].append(result)
    return list(tables.values())


def _normal(text: str) -> str:
    return " ".join(fold(text).split()).rstrip(".")


@cache
def _small_ships_table() -> list[ReportedResult]:
    lines = Path(__file__).with_name("small_ships_table2.csv").read_text("utf-8").splitlines()
    results = []
    for row in csv.DictReader(lines):
        texts = {name: row.pop(name) for name in ("method", "backbone")}
        numbers = {name: float(value) for name, value in row.items()}
        results.append(ReportedResult(**texts, **numbers, **SMALL_SHIPS_PAPER, note=_disagreement(numbers)))
    return results


def _disagreement(numbers: dict[str, float]) -> str:
    expected = sum(share * numbers[size] for size, share in SHIPS_BY_SIZE.items())
    if abs(numbers["AP"] - expected) <= AGREEMENT:
        return ""
    return (
        f"Its AP disagrees with its own size columns, whose mean, weighted by the ships of each size, "
        f"is {100 * expected:.1f}. In every unmarked row the two are within {100 * AGREEMENT:.0f} points."
    )
