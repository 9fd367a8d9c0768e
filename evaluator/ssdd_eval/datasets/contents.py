"""What the reader of a layout hands over, and the checks on every label file's numbers."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..errors import DatasetError
from ..geometry.raster import compress
from ..geometry.rle import BrokenRuns, checked_areas
from .model import Category, Split, make_crowds, make_labels

MAX_SIDE = 50_000  # COCO's run lengths count an image's pixels in 32 bits
MAX_SIZES_OUTSIDE = 10


@dataclass(frozen=True)
class Contents:
    test: Split
    train_names: Sequence[str]
    load_train: Callable[[], Split] | None
    image_paths: Mapping[str, str]
    lists: Mapping[str, Sequence[str]]  # the subsets that it gives by name
    notes: Sequence[str] = ()
    category: Category | None = None
    val_names: tuple[str, ...] = ()  # among the training images


@dataclass
class LabelledImage:
    """One image's labels of one kind, in the form of `Labels.numbers`."""

    where: str
    size: tuple[int, int]
    ships: list = field(default_factory=list)
    areas: list[float] = field(default_factory=list)  # NaN where the file gives none
    crowds: list = field(default_factory=list)
    crowd_places: list[int] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not all(0 < side <= MAX_SIDE for side in self.size):
            raise DatasetError(f"{self.where}: {self.size[0]}×{self.size[1]} is not a possible image size.")

    def add_ship(self, numbers: Sequence, area: float | None = None) -> None:
        """`numbers` come from one of the checks below."""
        if area is not None and not 0 <= area < math.inf:
            raise self._fault(f"has the impossible area {area}")
        self.ships.append(numbers)
        self.areas.append(math.nan if area is None else area)

    def add_crowd(self, numbers: Sequence) -> None:
        self.crowds.append(numbers)
        self.crowd_places.append(len(self.ships))

    def checked_box(self, xywh: Sequence[float]) -> Sequence[float]:
        if len(xywh) != 4:
            raise self._fault("needs a box of x, y, width and height")
        self._check(xywh)
        if min(xywh[2:]) < 0:
            raise self._fault("has a negative width or height")
        return xywh

    def checked_corners(self, corners: Sequence[float]) -> Sequence[float]:
        if len(corners) != 8:
            raise self._fault("needs four corners")
        self._check(corners)
        return corners

    def checked_polygons(self, rings: Sequence[Sequence[float]]) -> Sequence[Sequence[float]]:
        if not rings or any(len(ring) < 6 or len(ring) % 2 for ring in rings):
            raise self._fault("needs a polygon of three or more x, y pairs")
        for ring in rings:
            self._check(ring)
        return rings

    def checked_runs(self, size: Sequence[int], counts: Sequence[int] | str) -> str:
        """COCO's run lengths, compressed."""
        width, height = self.size
        if list(size) != [height, width]:
            raise self._fault(f"has run lengths for another size than the image's {width}×{height}")
        if not isinstance(counts, str):
            if min(counts, default=-1) < 0 or sum(counts) != width * height:
                raise self._fault("has run lengths that do not add up to the image's pixels")
            counts = compress(counts, width, height).decode()
        try:
            checked_areas([counts.encode()], np.array([width * height]))
        except BrokenRuns as broken:
            raise self._fault(f"has run lengths that {broken}") from None
        return counts

    def _check(self, numbers: Sequence[float]) -> None:
        limit = MAX_SIZES_OUTSIDE * max(self.size)
        for number in numbers:
            if not abs(number) <= limit:
                raise self._fault(f"has the impossible coordinate {number}")

    def _fault(self, what: str) -> DatasetError:
        return DatasetError(f"{self.where}: ship {len(self.ships) + len(self.crowds) + 1} {what}.")


def make_split(
    names: Sequence[str],
    ids: Sequence[int],
    by_kind: Mapping[str, Sequence[LabelledImage]],
    text_ids: Sequence[str] = (),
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
            make_crowds(
                kind,
                [index for index, image in enumerate(images) for _ in image.crowds],
                [crowd for image in images for crowd in image.crowds],
                size,
                [place for image in images for place in image.crowd_places],
            ),
        )
        for kind, images in by_kind.items()
    }
    return Split(tuple(names), np.array(ids, dtype=np.int64), size, labels, tuple(text_ids))
