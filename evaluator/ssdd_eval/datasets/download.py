"""Loads what entrants download. `export.download` writes it."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ..errors import DatasetError
from .about import About
from .coco import CocoFile, read_coco, to_split
from .files import Files
from .model import LABEL_KINDS, Category, Dataset, Split
from .plain_coco import find_images

TEST_LIST = "annotations/test.json"
EXPORTED_TRAIN = "annotations/train.json"  # `ssdd export` writes one kind of label, under this name
EXPORTED_VAL = "annotations/val.json"


def train_file(kind: str) -> str:
    """Each kind has a file of its own, because the kinds need not label the same ships."""
    return f"annotations/train_{kind}.json"


def read_download(files: Files, about: About, name: str) -> Dataset:
    kinds = [kind for kind in LABEL_KINDS if kind in about.tasks]
    if not kinds:
        raise DatasetError(f"{files.where('dataset.json')} names no task. Download the dataset again.")
    test = read_coco(files, TEST_LIST)
    image_paths = find_images(files, test, "test")
    train, val = _train_files(files, kinds), None
    if train:
        image_paths |= find_images(files, read_coco(files, train[kinds[0]]), "train")
    if train and "val.json" in files.children("annotations"):
        val = read_coco(files, EXPORTED_VAL)
        image_paths |= find_images(files, val, "val")
    return Dataset(
        name=name,
        title=about.title or name,
        synthetic=about.synthetic,
        test=to_split(dict.fromkeys(kinds, test)),
        subsets={"all": np.ones(len(test.images), dtype=bool)},
        load_train=partial(_read_train, files, train, val) if train else None,
        own_size_edges=about.size_edges,
        image_paths=image_paths,
        files=files,
        labels_hidden=True,
        has_test_labels=False,
        max_detections=about.max_detections,
        category=about.category if isinstance(about.category, Category) else None,
        val_names=tuple(val.images) if val else about.val_images,
    )


def _train_files(files: Files, kinds: Sequence[str]) -> dict[str, str]:
    """By label kind. It is empty if there is no training split."""
    present = {f"annotations/{file}" for file in files.children("annotations")}
    if EXPORTED_TRAIN in present:
        return dict.fromkeys(kinds, EXPORTED_TRAIN)
    paths = {kind: train_file(kind) for kind in kinds}
    return {} if present.isdisjoint(paths.values()) else paths


def _read_train(files: Files, paths: dict[str, str], val: CocoFile | None) -> Split:
    by_kind = {kind: read_coco(files, path) for kind, path in paths.items()}
    return to_split({kind: coco.joined(val) if val else coco for kind, coco in by_kind.items()})
