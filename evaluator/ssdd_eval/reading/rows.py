"""What a format hands on: a row for each detection as it was written, not yet checked or tied to an image."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import msgspec

from ..arrays import Floats, Ints
from .row_values import RowValues

Category = int | float | str
# What a category that is a number is: a COCO id, or a position in the list of classes, from 0.
Numbering = Literal["ids", "positions", "unknown"]
Where = Callable[[int], str]  # names a row for a message, such as "Line 8 of '000009.txt'"

# What a row of so many numbers is: a box, a rotated box with its angle, or one with its four corners.
LABEL_KIND_BY_NUMBERS = {4: "bbox", 5: "rbox", 8: "rbox"}


class Wanted(NamedTuple):
    """What a format is asked to find."""

    label_kind: str
    max_rows: int


class ListedImage(msgspec.Struct, gc=False):
    """An entry of a COCO document's `images`."""

    id: int | str
    file_name: str | None = None
    width: float | None = None
    height: float | None = None


class Rle(msgspec.Struct, gc=False):
    size: tuple[int, int]  # height, width
    counts: str | list[int]


Mask = Rle | list[list[float]]
MaskParser = Callable[[list[int]], Iterator[Mask]]  # parses only the rows that it is asked for


@dataclass(frozen=True, eq=False)
class MixUp[Values]:
    """What each row would hold if its writer made a known mistake, and the refusal for that mistake."""

    values: Values
    message: str


@dataclass(frozen=True, eq=False)
class ImageKeys:
    """How each row names its image. A number is an id."""

    by_row: RowValues[Any]  # of ids, texts and None
    file_names: Collection[str | None] = ()  # the texts that were written as a file_name
    text_ids: Collection[str] = ()  # those that were written as an image_id, and may be names or ids


@dataclass(frozen=True, eq=False, kw_only=True)
class Rows:
    title: str  # of the format, for "read as"
    where: Where
    images: ImageKeys
    score: Floats
    geometry: Floats | MaskParser  # a box is a row of numbers
    categories: Sequence[Category | None] = ()  # for each row, unless none has one
    numbering: Numbering = "unknown"
    box_format: str = "xywh"
    normalised: bool = False  # also means that polygons run through the centres of edge pixels
    listed_images: Sequence[ListedImage] = ()
    mix_up: MixUp[Floats] | None = None  # of the boxes' numbers


class KeptRows(NamedTuple):
    """The rows that are scored, best first. Each array has an item for each."""

    row: Ints  # in `Rows`
    image: Ints
    rank_in_image: Ints
    image_size: Ints  # width and height
    scale: Floats | None  # the factors that take the file's x and y to the image's pixels
