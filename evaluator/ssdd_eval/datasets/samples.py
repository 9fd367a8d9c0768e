"""A made-up prediction file, for trying the site and for tests."""

from typing import Any

import msgspec
import numpy as np

from ..arrays import Floats
from ..geometry.raster import fill_coco
from .model import Dataset

FOUND, DUPLICATED, FALSE_ALARMS = 0.9, 0.08, 0.25  # each as a share of the ships


def sample_predictions(dataset: Dataset, task: str, seed: int = 0) -> bytes:
    """COCO results such as a fair detector gives: labels off by a pixel or more, misses and false alarms."""
    random = np.random.RandomState(seed)  # unlike Generator, the same on every NumPy version
    labels, test = dataset.labels(task), dataset.test
    rows = []

    def add(image: int, rings: list[Floats], score: float) -> None:
        row = {"image_id": int(test.ids[image]), "category_id": 1, "score": round(score, 4)}
        rows.append(row | _geometry(task, rings, *test.size[image].tolist()))

    for ship, image in enumerate(labels.image.tolist()):
        outline = labels.polygons[ship] if labels.polygons else labels.shapes.outline(ship)
        rings: list[Floats] = [np.reshape(ring, (-1, 2)) for ring in outline]
        if random.rand() < FOUND:
            error = random.exponential(0.5)
            add(image, _disturb(rings, 1 + error, random), random.uniform(0.7, 0.98) / (1 + error / 3))
        if random.rand() < DUPLICATED:
            add(image, _disturb(rings, 2.5, random), random.uniform(0.2, 0.7))
        if random.rand() < FALSE_ALARMS:
            other = random.randint(len(test.names))
            shift = random.uniform(0.1, 0.9, 2) * test.size[other] - rings[0].mean(axis=0)
            add(other, [ring + shift for ring in rings], random.uniform(0.05, 0.72))
    return msgspec.json.encode(sorted(rows, key=lambda row: (row["image_id"], -row["score"])))


def _disturb(rings: list[Floats], pixels: float, random: np.random.RandomState) -> list[Floats]:
    centre = rings[0].mean(axis=0)
    shift, scale = pixels * random.choice([-1, 1], 2), random.uniform(0.92, 1.08, 2)
    return [(ring - centre) * scale + centre + shift for ring in rings]


def _geometry(task: str, rings: list[Floats], width: int, height: int) -> dict[str, Any]:
    if task == "segm":
        counts = fill_coco([ring.ravel().tolist() for ring in rings], width, height)
        return {"segmentation": {"size": [height, width], "counts": counts.decode()}}
    low, high = rings[0].min(axis=0), rings[0].max(axis=0)
    return {"bbox": (rings[0].ravel() if task == "rbox" else np.r_[low, high - low]).round(2).tolist()}
