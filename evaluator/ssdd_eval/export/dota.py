"""DOTA's labelTxt, as MMRotate reads it: four corners, the class, and 0 for not difficult."""

from collections.abc import Iterator

from ..datasets import Dataset
from .parts import File, image_files, labelled_splits, spaced, splits, text


def dota_files(dataset: Dataset, label_kind: str) -> Iterator[File]:
    for part, split in labelled_splits(dataset).items():
        labels = split.labels[label_kind]
        for name, rows in zip(split.names, labels.rows_by_image(len(split.names)), strict=True):
            lines = (f"{spaced(labels.shapes.outline(row)[0])} ship 0" for row in rows)
            yield f"{part}/labelTxt/{name}.txt", text(lines)
    for part, split in splits(dataset).items():
        yield from image_files(dataset, split, f"{part}/images")
