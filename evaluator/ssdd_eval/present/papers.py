"""Scores that papers print. Nobody has checked them, so they are never ranked with scored predictions."""

import csv
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

SMALL_SHIPS_SOURCE = (
    "“Improve the Performance of SAR Ship Detectors by Small Object Detection Strategies”, "
    "Remote Sensing 2024, 16(17), 3338, Table 2"
)
SMALL_SHIPS_URL = "https://doi.org/10.3390/rs16173338"
SHIPS_BY_SIZE = {"APS": 0.628, "APM": 0.346, "APL": 0.026}  # the same paper's Table 1
AGREEMENT = 0.02


@dataclass(frozen=True)
class PrintedRow:
    method: str
    backbone: str
    metrics: Mapping[str, float]
    fps: float
    source: str
    url: str
    note: str


def printed_rows(dataset: str, task: str) -> list[PrintedRow]:
    """Those that come with the package."""
    read = PAPERS.get((dataset, task))
    return read() if read else []


@cache
def _small_ships_table() -> list[PrintedRow]:
    lines = Path(__file__).with_name("small_ships_table2.csv").read_text("utf-8").splitlines()
    rows = []
    for cells in csv.DictReader(lines):
        method, backbone, fps = cells.pop("method"), cells.pop("backbone"), float(cells.pop("fps"))
        metrics = {key: float(cell) for key, cell in cells.items()}
        note = _disagreement(metrics)
        rows.append(PrintedRow(method, backbone, metrics, fps, SMALL_SHIPS_SOURCE, SMALL_SHIPS_URL, note))
    return rows


def _disagreement(metrics: Mapping[str, float]) -> str:
    expected = sum(share * metrics[size] for size, share in SHIPS_BY_SIZE.items())
    if abs(metrics["AP"] - expected) <= AGREEMENT:
        return ""
    return (
        f"Its AP disagrees with its own size columns, whose mean, weighted by the ships of each size, "
        f"is {100 * expected:.1f}. In every unmarked row the two are within {100 * AGREEMENT:.0f} points."
    )


PAPERS = {("ssdd", "bbox"): _small_ships_table}
