"""Made-up prediction files of any size, and the dataset that the scoring benchmarks run on."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools import mask as coco_mask

from ssdd_eval import Dataset
from ssdd_eval.datasets import write_demo
from ssdd_eval.geometry.quads import rotated_corners


def data_path(scratch: Path) -> Path:
    if os.environ.get("SSDD_DATA"):
        return Path(os.environ["SSDD_DATA"])
    print("SSDD_DATA is not set, so this runs on the small demo set.")
    return write_demo(scratch)


def centre_size_angle(corners: Any) -> list[float]:
    a, b, c, d = (complex(*point) for point in np.reshape(corners, (4, 2)))
    centre = (a + b + c + d) / 4
    return [centre.real, centre.imag, abs(b - a), abs(c - b), float(np.angle(b - a))]


def make_rows(dataset: Dataset, task: str, per_image: int, polygons: bool = False) -> list[dict[str, Any]]:
    """As a detector at a low threshold writes them: a good guess at most ships, then half near misses and
    half clutter, with scores that fall with quality."""
    random, rows = np.random.default_rng(per_image), []
    labels = dataset.labels("bbox" if task == "bbox" else "rbox")
    ships = np.array(
        [
            [row[0] + row[2] / 2, row[1] + row[3] / 2, *row[2:], 0]
            if task == "bbox"
            else centre_size_angle(row)
            for row in labels.numbers()
        ]
    )
    for image, (width, height) in enumerate(dataset.test.size.tolist()):
        own, order = ships[labels.image == image], np.arange(per_image)
        boxes = ships[random.integers(len(ships), size=per_image)]
        boxes[:, :2] = random.uniform(0, (width, height), (per_image, 2))
        first = (order < len(own)) & (random.random(per_image) < 0.95)
        near = first | (random.random(per_image) < 0.5 * bool(len(own)))
        boxes[near] = own[order[near] % max(len(own), 1)]
        error = np.where(first, 0.05, 0.25)[:, None] * random.normal(size=(per_image, 5))
        boxes[:, :2] += error[:, :2] * boxes[:, 2:4].min(axis=1, keepdims=True)
        boxes[:, 2:4] *= np.exp(error[:, 2:4])
        boxes[:, 4] += error[:, 4] * (task != "bbox")
        scores = np.where(first, random.beta(5, 2, per_image), random.beta(0.5, 8, per_image)).round(5)
        for shape, score in zip(_shapes(task, boxes, width, height, polygons), scores.tolist(), strict=True):
            rows.append({"image_id": int(dataset.test.ids[image]), "category_id": 1, "score": score, **shape})
    return rows


def _shapes(task: str, boxes: np.ndarray, width: int, height: int, polygons: bool) -> list[dict[str, Any]]:
    if task == "bbox":
        xywh = np.hstack([boxes[:, :2] - boxes[:, 2:4] / 2, boxes[:, 2:4]])
        return [{"bbox": box} for box in xywh.round(3).tolist()]
    if task == "rbox":
        return [{"bbox": box} for box in boxes.round(3).tolist()]
    corners = rotated_corners(boxes).reshape(-1, 4, 2)
    following = np.roll(corners, -1, axis=1)
    octagons = np.stack([0.8 * corners + 0.2 * following, 0.2 * corners + 0.8 * following], axis=2)
    rings = octagons.reshape(-1, 16).round(2).tolist()
    if polygons:
        return [{"segmentation": [ring]} for ring in rings]
    masks = coco_mask.frPyObjects(rings, height, width)
    return [{"segmentation": {"size": mask["size"], "counts": mask["counts"].decode()}} for mask in masks]
