"""Seeded labels and predictions that are full of the cases on which scorers disagree."""

from dataclasses import dataclass

import numpy as np
from pycocotools import mask as coco_mask

from ssdd_eval.datasets.model import Dataset, Split, make_labels

DETECTION_TASKS = ("bbox", "rbox", "segm")
# Areas on every edge of COCO's and SSDD's size bins, and sizes whose overlaps fall on IoU thresholds.
SIDES = [(32, 32), (96, 96), (25, 40), (80, 100), (25, 25), (75, 100), (55, 125), (20, 20), (10, 40), (8, 6)]


@dataclass
class Generated:
    task: str
    dataset: Dataset
    ships: list  # COCO annotations, with `poly` for rotated boxes
    rows: list  # COCO results, likewise


def generate(seed, task, images=7):
    rng = np.random.default_rng([seed, len(task), ord(task[0])])
    ids = np.sort(rng.choice(np.arange(1, 2000), images, replace=False))
    size = rng.integers(200, 260, (images, 2))
    ships, rows = [], []
    for index, (image_id, (width, height)) in enumerate(zip(ids.tolist(), size.tolist(), strict=True)):
        boxes = _ships(rng) if index == 0 or rng.random() < 0.8 else []
        for box in boxes:
            shape = _shape(task, box)
            ships.append({"image_id": image_id, "area": float(box[2] * box[3]), **shape})
        if index == 0 or rng.random() < 0.8:
            for box in _detections(rng, boxes, crowded=index == seed % (2 * images)):
                shape = _shape(task, box)
                if task == "segm" and rng.random() < 0.5:
                    shape = {"segmentation": rle_of(shape["segmentation"], width, height)}
                score = float(rng.integers(1, 6) / 5 if seed % 2 else rng.random())
                rows.append({"image_id": image_id, "category_id": 1, "score": score, **shape})
    rng.shuffle(rows)
    return Generated(task, _dataset(rng, task, ids, size, ships), ships, rows)


def rle_of(rings, width, height):
    rle = coco_mask.merge(coco_mask.frPyObjects(rings, height, width))
    return {"size": [height, width], "counts": rle["counts"].decode()}


def _ships(rng):
    boxes = []
    for _ in range(rng.integers(1, 5)):
        width, height = SIDES[rng.integers(len(SIDES))]
        x, y = rng.integers(10, 60, 2).tolist()
        angle = float(rng.uniform(-1.5, 1.5)) if rng.random() < 0.3 else 0.0
        width += 0.37 * bool(angle)  # turned, an area on an edge would fall by rounding noise
        boxes.append((x, y, width, height, angle))
        if rng.random() < 0.5:  # a twin, which a detection between the two overlaps equally
            boxes.append(
                (x + int(rng.choice([0, 2, 4])), y, width + int(rng.choice([0, 0, 2])), height, angle)
            )
    return boxes


def _detections(rng, ships, crowded):
    boxes = []
    for x, y, width, height, angle in ships:
        for _ in range(rng.integers(0, 4)):
            kind = rng.integers(3)
            if kind == 0:
                boxes.append((x + int(rng.integers(3)), y, width, height, angle))
            elif kind == 1:  # an IoU of exactly 0.5, 0.55 … 1
                boxes.append((x, y, width, height * int(rng.integers(10, 21)) / 20, angle))
            else:
                dx, dy, dw, dh = rng.normal(0, 0.1, 4) * [width, height, width, height]
                boxes.append((x + dx, y + dy, width + dw, height + dh, angle and angle + rng.normal(0, 0.1)))
    for _ in range(110 if crowded else rng.integers(1, 5)):
        width, height = SIDES[rng.integers(len(SIDES))]
        boxes.append((*rng.integers(-10, 120, 2).tolist(), width * (rng.random() > 0.05), height, 0.0))
    return boxes


def _shape(task, box):
    x, y, width, height, angle = map(float, box)
    if task == "bbox":
        return {"bbox": [x, y, width, height]}
    cos, sin = np.cos(angle), np.sin(angle)
    upright = np.array([[0, 0], [width, 0], [width, height], [0, height]])
    corners = (upright @ [[cos, sin], [-sin, cos]] + [x, y]).ravel().tolist()
    return {"poly": corners} if task == "rbox" else {"segmentation": [corners]}


def _dataset(rng, task, ids, size, ships):
    key = {"bbox": "bbox", "rbox": "poly", "segm": "segmentation"}[task]
    image = np.searchsorted(ids, [ship["image_id"] for ship in ships])
    labels = make_labels(task, image, [ship[key] for ship in ships], size, [ship["area"] for ship in ships])
    split = Split(tuple(f"{image_id:06}" for image_id in ids), ids, size, {task: labels})
    some = rng.random(len(ids)) < 0.5
    some[:2] = True, False
    return Dataset("generated", split, {"all": np.ones(len(ids), bool), "some": some, "rest": ~some})
