"""COCO files on which plain pycocotools gives our scores, and which load again as the same dataset."""

from collections.abc import Callable, Iterator
from itertools import compress
from typing import Any

import msgspec
import numpy as np

from ..datasets import Dataset, Split
from ..datasets.about import About
from ..datasets.subsets import LISTS_FOLDER
from .parts import File, image_files, splits, text

CATEGORY = 1


def coco_files(dataset: Dataset, label_kind: str) -> Iterator[File]:
    for part, split in splits(dataset).items():
        yield f"annotations/{part}.json", coco_document(dataset, split, label_kind)
        yield from image_files(dataset, split, f"images/{part}")
    for subset, chosen in dataset.subsets.items():
        if subset != "all":
            yield f"{LISTS_FOLDER}/{subset}.txt", text(compress(dataset.test.names, chosen))
    about = About(
        dataset.name,
        dataset.title,
        dataset.synthetic,
        dataset.correction,
        [label_kind],
        size_edges=dict(dataset.own_size_edges),
        hidden_labels=not dataset.has_test_labels,
    )
    yield "dataset.json", msgspec.json.encode(about)


def coco_document(dataset: Dataset, split: Split, label_kind: str) -> bytes:
    labels, ids = split.labels[label_kind], split.ids.tolist()
    images = zip(ids, split.names, split.size.tolist(), strict=True)
    ships = zip(labels.image.tolist(), labels.area.tolist(), labels.numbers(), strict=True)
    document = {
        "info": {"description": f"{dataset.title}, {label_kind}"},  # pycocotools' loadRes may ask for it
        "categories": [{"id": CATEGORY, "name": "ship"}],
        "images": [
            {"id": id_, "file_name": dataset.image_file_name(name), "width": width, "height": height}
            for id_, name, (width, height) in images
        ],
        "annotations": [
            # From 1, since pycocotools takes a match with id 0 for no match.
            {"id": number, "image_id": ids[image], "category_id": CATEGORY, "iscrowd": 0, "area": area}
            | SHAPE_FIELDS[label_kind](numbers)
            for number, (image, area, numbers) in enumerate(ships, start=1)
        ],
    }
    return msgspec.json.encode(document)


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
