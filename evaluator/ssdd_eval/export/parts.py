"""What the formats share."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ..datasets import Dataset, Split


@dataclass(frozen=True)
class Link:
    """A second name for a file that the export has already."""

    path: str


File = tuple[str, bytes]  # a path within the export, and its content
Entry = tuple[str, bytes | Link]


@dataclass(frozen=True)
class Export:
    """What is to be written, and where."""

    dataset: Dataset
    label_kind: str
    folder: Path
    val_names: tuple[str, ...]  # the training images that are held out

    @cached_property
    def splits(self) -> dict[str, Split]:
        """Those of train, val and test that have images."""
        train, names = self.dataset.train, set(self.val_names)
        held_out = np.array([name in names for name in train.names], dtype=bool)
        splits = {"train": train.of_images(~held_out), "val": train.of_images(held_out)}
        return {part: split for part, split in (splits | {"test": self.dataset.test}).items() if split.names}

    @property
    def labelled_splits(self) -> dict[str, Split]:
        """Hidden labels get no files, since an empty one would say that its image has no ship."""
        hidden = None if self.dataset.has_test_labels else "test"
        return {part: split for part, split in self.splits.items() if part != hidden}

    @property
    def roles(self) -> dict[str, str]:
        """The split that a framework gets as each of its three. Most need a val, and it is never test."""
        return {"train": "train", "val": "val" if self.val_names else "train", "test": "test"}

    def images(self, folder: str) -> Iterator[File]:
        """`folder` has {} for the split's name."""
        for part, split in self.splits.items():
            yield from image_files(self.dataset, split, folder.format(part))


def class_name(dataset: Dataset) -> str:
    return dataset.category.name if dataset.category else "ship"


def image_files(dataset: Dataset, split: Split, folder: str) -> Iterator[File]:
    for name in filter(dataset.has_image, split.names):
        yield f"{folder}/{dataset.image_file_name(name)}", dataset.read_image(name)


def text(lines: Iterable[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def written(number: float) -> str:
    return f"{number:.10g}"


def spaced(numbers: Iterable[float]) -> str:
    return " ".join(map(written, numbers))
