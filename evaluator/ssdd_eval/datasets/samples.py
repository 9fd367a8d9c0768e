"""A made-up prediction file, for trying the site and for tests."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from ..geometry.raster import fill_coco
from .model import Dataset, make_labels

FOUND, DUPLICATED, FALSE_ALARMS = 0.9, 0.08, 0.25  # each as a share of the ships
MADE_UP_CORNERS = (0.4, 0.45, 0.6, 0.45, 0.6, 0.55, 0.4, 0.55)  # as shares of the image's width and height
# Flat lists of x and y. On so few numbers, NumPy takes several times as long as plain Python.
Rings = Sequence[Sequence[float]]


def sample_predictions(dataset: Dataset, kind: str, seed: int = 0) -> bytes:
    """COCO results such as a fair detector gives: labels off by a pixel or more, misses and false alarms."""
    if dataset.labels_hidden:
        dataset = with_made_up_ships(dataset)
    random = np.random.RandomState(seed)  # unlike Generator, the same on every NumPy version
    labels, ids, sizes = dataset.labels(kind), dataset.test.ids.tolist(), dataset.test.size.tolist()
    rows = []

    def add(image: int, rings: Rings, score: float) -> None:
        row = {"image_id": ids[image], "category_id": 1, "score": round(score, 4)}
        rows.append(row | ROW_SHAPES[kind](rings, *sizes[image]))

    for ship, image in enumerate(labels.image.tolist()):
        rings = labels.outline(ship)
        if random.rand() < FOUND:
            error = random.exponential(0.5)
            add(image, _disturb(rings, 1 + error, random), random.uniform(0.7, 0.98) / (1 + error / 3))
        if random.rand() < DUPLICATED:
            add(image, _disturb(rings, 2.5, random), random.uniform(0.2, 0.7))
        if random.rand() < FALSE_ALARMS:
            other = random.randint(len(ids))
            position = [random.uniform(0.1, 0.9) * side for side in sizes[other]]
            add(other, _move(rings, position, [1, 1]), random.uniform(0.05, 0.72))
    return msgspec.json.encode(sorted(rows, key=lambda row: (row["image_id"], -row["score"])))


def with_made_up_ships(dataset: Dataset) -> Dataset:
    """A stand-in for hidden labels, made from the images' sizes alone: one ship in the middle of each."""
    blank = dataset.without_labels
    size = blank.test.size
    corners = (np.tile(size, 4) * MADE_UP_CORNERS).round()
    boxes = np.hstack([corners[:, :2], corners[:, 4:6] - corners[:, :2]])
    numbers = {"bbox": boxes, "rbox": corners, "segm": corners[:, None]}
    areas = boxes[:, 2:].prod(axis=1).tolist()
    labels = {
        kind: make_labels(kind, range(len(size)), numbers[kind].tolist(), size, areas)
        for kind in blank.label_kinds
    }
    return replace(blank, test=replace(blank.test, labels=labels), has_test_labels=True)


def _disturb(rings: Rings, pixels: float, random: np.random.RandomState) -> Rings:
    position = [middle + (pixels if random.randint(2) else -pixels) for middle in _centre(rings)]
    return _move(rings, position, [random.uniform(0.92, 1.08), random.uniform(0.92, 1.08)])


def _move(rings: Rings, position: Sequence[float], scale: Sequence[float]) -> Rings:
    """The shape scaled about its centre, with that centre at `position`."""
    centre = _centre(rings)
    return [
        [(number - centre[at % 2]) * scale[at % 2] + position[at % 2] for at, number in enumerate(ring)]
        for ring in rings
    ]


def _centre(rings: Rings) -> tuple[float, float]:
    xs, ys = rings[0][::2], rings[0][1::2]
    return sum(xs) / len(xs), sum(ys) / len(ys)


def _box(rings: Rings, width: int, height: int) -> dict[str, Any]:
    xs, ys = rings[0][::2], rings[0][1::2]
    return {"bbox": _rounded([min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)])}


def _corners(rings: Rings, width: int, height: int) -> dict[str, Any]:
    return {"bbox": _rounded(rings[0])}


def _mask(rings: Rings, width: int, height: int) -> dict[str, Any]:
    return {"segmentation": {"size": [height, width], "counts": fill_coco(rings, width, height).decode()}}


def _rounded(numbers: Sequence[float]) -> list[float]:
    return [round(100 * number) / 100 for number in numbers]


ROW_SHAPES = {"bbox": _box, "rbox": _corners, "segm": _mask}  # by label kind
