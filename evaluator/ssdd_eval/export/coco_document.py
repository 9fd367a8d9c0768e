"""One split as a COCO file, on which plain pycocotools gives our scores."""

from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np

from ..datasets import Dataset, Labels, Split
from ..datasets.coco import crowd_fields
from .parts import class_name

CATEGORY = 1


def coco_document(dataset: Dataset, split: Split, label_kind: str) -> bytes:
    return msgspec.json.encode(coco_content(dataset, split, label_kind))


def coco_content(dataset: Dataset, split: Split, label_kind: str, image_suffix: str = "") -> dict[str, Any]:
    """`image_suffix` is for an export that converts the images."""
    ids = split.ids.tolist()
    images = []
    for index, (name, (width, height)) in enumerate(zip(split.names, split.size.tolist(), strict=True)):
        file_name = name + image_suffix if image_suffix else dataset.image_file_name(name)
        image = {"id": ids[index], "file_name": file_name, "width": width, "height": height}
        images.append(image | {"text_id": split.text_ids[index]} if split.text_ids else image)
    return {
        "info": {"description": f"{dataset.title}, {label_kind}"},  # pycocotools' loadRes may ask for it
        "categories": [{"id": CATEGORY, "name": class_name(dataset)}],
        "images": images,
        "annotations": [
            # From 1, since pycocotools takes a match with id 0 for no match.
            {"id": number, "image_id": ids[image], "category_id": CATEGORY} | fields
            for number, (image, fields) in enumerate(_objects(split.labels[label_kind], label_kind), start=1)
        ],
    }


def _objects(labels: Labels, label_kind: str) -> list[tuple[int, dict[str, Any]]]:
    """The image and keys of each ship and crowd region, in the source's order, which breaks ties."""
    ships = zip(labels.image.tolist(), labels.area.tolist(), labels.numbers(), strict=True)
    objects = [
        (image, {"iscrowd": 0, "area": area} | SHAPE_FIELDS[label_kind](numbers))
        for image, area, numbers in ships
    ]
    if crowds := labels.crowds:
        rows = np.searchsorted(labels.image, crowds.image) + crowds.place
        regions = zip(rows.tolist(), crowds.image.tolist(), crowd_fields(crowds), strict=True)
        for row, image, fields in reversed(list(regions)):
            objects.insert(row, (image, fields))
    return objects


def _box_fields(box: list[float]) -> dict[str, Any]:
    return {"bbox": box}


def _polygon_fields(rings: list[list[float]]) -> dict[str, Any]:
    points = np.concatenate(rings).reshape(-1, 2)
    corner, size = points.min(axis=0), np.ptp(points, axis=0)
    return {"bbox": np.concatenate([corner, size]).tolist(), "segmentation": rings}


def _rotated_box_fields(corners: list[float]) -> dict[str, Any]:
    return _polygon_fields([corners]) | {"poly": corners}


# By label kind: from a ship's `Labels.numbers()` to the keys of its annotation.
SHAPE_FIELDS: dict[str, Callable[[Any], dict[str, Any]]] = {
    "bbox": _box_fields,
    "rbox": _rotated_box_fields,
    "segm": _polygon_fields,
}
