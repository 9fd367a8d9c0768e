"""What a format hands on: a file's rows as written, not yet checked or tied to images."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

import msgspec

from ..arrays import Floats

ImageKey = int | str | None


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
MaskParser = Callable[[list[int]], Iterator[Mask]]


@dataclass(frozen=True, eq=False)
class Rows:
    title: str  # of the format, for "read as"
    image: Sequence[ImageKey]
    score: Floats
    categories: Collection[object]
    # Boxes are rows of 4, 5 (with an angle) or 8 numbers. Masks are parsed only for the rows asked for.
    geometry: Floats | MaskParser
    place: Callable[[int], str]  # where a row is in the file, for messages
    box_format: str = "xywh"
    normalised: bool = False  # also means that polygons run through the centres of edge pixels
    listed_images: Sequence[ListedImage] = ()
    file_names: Collection[str | None] = ()  # the texts in `image` that were written as a file_name
    text_ids: Collection[str] = ()  # those that were written as an image_id, and may be names or ids
    rival: tuple[Floats, str] | None = None  # the numbers under a known mix-up, and what to say of it
