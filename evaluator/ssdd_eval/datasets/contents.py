"""What the reader of a layout hands over, and the checks on every label file's numbers."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..errors import DatasetError
from .model import Split, make_labels

MAX_SIDE = 50_000  # COCO's run lengths count an image's pixels in 32 bits
MAX_SIZES_OUTSIDE = 10


@dataclass(frozen=True)
class Contents:
    name: str  # unless it is given another
    test: Split
    train_names: Sequence[str]
    load_train: Callable[[], Split] | None
    image_paths: Mapping[str, str]
    lists: Mapping[str, Sequence[str]]  # the subsets that it gives by name
    notes: Sequence[str] = ()


@dataclass
class LabelledImage:
    """One image's labels of one kind, in the form of `Labels.numbers`."""

    where: str
    size: tuple[int, int]
    ships: list = field(default_factory=list)
    areas: list[float] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not all(0 < side <= MAX_SIDE for side in self.size):
            raise DatasetError(f"{self.where}: {self.size[0]}×{self.size[1]} is not a possible image size.")

    def add_box(self, xywh: Sequence[float]) -> None:
        if len(xywh) != 4:
            raise self._fault("needs a box of x, y, width and height")
        self._check(xywh)
        if min(xywh[2:]) < 0:
            raise self._fault("has a negative width or height")
        self.ships.append(xywh)

    def add_corners(self, corners: Sequence[float]) -> None:
        if len(corners) != 8:
            raise self._fault("needs four corners")
        self._check(corners)
        self.ships.append(corners)

    def add_polygons(self, rings: Sequence[Sequence[float]], area: float) -> None:
        if not rings or any(len(ring) < 6 or len(ring) % 2 for ring in rings):
            raise self._fault("needs a polygon of three or more x, y pairs")
        if not 0 <= area < math.inf:
            raise self._fault(f"has the impossible area {area}")
        for ring in rings:
            self._check(ring)
        self.ships.append(rings)
        self.areas.append(area)

    def _check(self, numbers: Sequence[float]) -> None:
        limit = MAX_SIZES_OUTSIDE * max(self.size)
        for number in numbers:
            if not abs(number) <= limit:
                raise self._fault(f"has the impossible coordinate {number}")

    def _fault(self, what: str) -> DatasetError:
        return DatasetError(f"{self.where}: ship {len(self.ships) + 1} {what}.")


def make_split(
    names: Sequence[str], ids: Sequence[int], by_kind: Mapping[str, Sequence[LabelledImage]]
) -> Split:
    """Each kind of label has one item for each name, and the kinds must agree on the images' sizes."""
    first, *others = by_kind.values()
    for images in others:
        for one, other in zip(first, images, strict=True):
            if one.size != other.size:
                raise DatasetError(
                    f"{one.where} gives the image size {one.size[0]}×{one.size[1]}, "
                    f"but {other.where} gives {other.size[0]}×{other.size[1]}."
                )
    size = np.array([image.size for image in first], dtype=np.int64).reshape(-1, 2)
    labels = {
        kind: make_labels(
            kind,
            [index for index, image in enumerate(images) for _ in image.ships],
            [ship for image in images for ship in image.ships],
            size,
            [area for image in images for area in image.areas],
        )
        for kind, images in by_kind.items()
    }
    return Split(tuple(names), np.array(ids, dtype=np.int64), size, labels)
