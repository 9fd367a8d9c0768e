"""Scores that were measured elsewhere, and why they differ from ours. They are never ranked with ours."""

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

# By where the other number comes from. Code stands in `backticks`.
WHY_NUMBERS_DIFFER = {
    "From Ultralytics’": (
        "For rotated boxes it matches by ProbIoU, which compares Gaussians and is much kinder than exact "
        "overlap: one model for which it prints AP 57.2 scores 34.6 here. For every task it also matches "
        "detections and integrates the curve in its own way, and keeps up to 300 detections an image."
    ),
    "From MMRotate’s": (
        "Its copy of SSDD has other rotated labels for the same images: 532 test ships, against the "
        "official 546. One file scores a VOC07 AP of 89.2 on those and 79.5 on the official ones. Its "
        "“mAP” is that VOC metric, not AP, and its stock configuration tests only the offshore images."
    ),
    "From your own run of pycocotools": (
        "If only the size columns differ, look at the areas. The release’s combined `test.json` gives "
        "each box its polygon’s area, and pycocotools takes a mask’s area from its `bbox` if the row has "
        "one. `ssdd export --format coco` writes the labels that this site uses, so that you can check."
    ),
    "From a segmentation paper’s": (
        "Some papers average over the images, where this site counts the pixels of all images together. "
        "Others give the mean over ship and background. The background is nearly always right, so that "
        "mean is much higher than the ships’ own score."
    ),
    "From any paper’s": (
        "Many papers split the images at random, or use the labels from before the official release. Also "
        "check that you exported low scores: cutting at 0.25 or 0.5 lowers AP."
    ),
}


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
