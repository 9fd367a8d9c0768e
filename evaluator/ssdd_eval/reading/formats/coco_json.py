"""COCO results JSON and its dialects: Ultralytics, MMRotate, Detectron2, Paddle, a whole COCO document."""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple

import msgspec
import numpy as np

from ...arrays import Floats
from ...errors import Refusal
from ...options import option
from ..archives import Member
from ..image_index import ImageIndex
from ..limits import MAX_DETECTIONS, MAX_MASK_BYTES, check_count
from ..rows import ListedImage, Mask, MaskParser, Rle, Rows
from ..wording import WrongShapes, a_few, no_detections, not_finite
from .json_errors import NO_SCORES, decode

NAME = "coco"
OPENING = re.compile(rb"\s*([\[{])")
SOME_MASK = re.compile(rb'"segmentation"\s*:\s*(\{|\[\s*\[)')
MASK_DECODER = msgspec.json.Decoder(Rle | list[list[float]], strict=False)


class Layout(NamedTuple):
    task: str
    key: str
    numbers: int  # 0 for a mask


# In order of preference. `xyxy` is what `to_file` writes for a model's boxes.
LAYOUTS = (
    Layout("rbox", "poly", 8),
    Layout("rbox", "rbox", 5),
    Layout("rbox", "bbox", 8),
    Layout("rbox", "bbox", 5),
    Layout("segm", "segmentation", 0),
    Layout("bbox", "bbox", 4),
    Layout("bbox", "xyxy", 4),
)


class Document(msgspec.Struct):
    images: msgspec.Raw = msgspec.Raw(b"[]")
    annotations: msgspec.Raw = msgspec.Raw(b"")


class FirstRow(msgspec.Struct):
    """The keys that decide how every row is read. Raises itself, to stop the decoder there."""

    score: msgspec.Raw = msgspec.Raw()
    poly: msgspec.Raw = msgspec.Raw()
    rbox: msgspec.Raw = msgspec.Raw()
    bbox: msgspec.Raw = msgspec.Raw()
    xyxy: msgspec.Raw = msgspec.Raw()
    segmentation: msgspec.Raw = msgspec.Raw()

    def __post_init__(self) -> None:
        raise StopIteration(self)


def looks_like(member: Member) -> bool:
    data = member.data
    return (
        bool(OPENING.match(data)) and b'"score"' in data and (b'"image_id"' in data or b'"file_name"' in data)
    )


def candidates(members: list[Member], images: ImageIndex) -> list[list[Member]]:
    documents = [member for member in members if OPENING.match(member.data)]
    if len(members) == 1:
        return [documents] if documents else []
    # Beside other files, settings and annotations are passed over.
    return [[member] for member in documents if b'"score"' in member.data]


def parse(members: list[Member], task: str) -> Rows:
    (member,) = members
    data, listed, title = member.data, [], "COCO results JSON"
    if _is_object(data):
        document = decode(data, Document, member)
        if not document.annotations:
            raise Refusal(
                "The JSON is an object without `annotations`. Upload a list of rows, one a detection."
            )
        data, listed, title = bytes(document.annotations), _listed(document, member), "COCO document"
    layout = _layout(data, task, member)
    if len(data) > MAX_DETECTIONS * len(b'{"score":0}'):  # no shorter file can hold too many
        check_count(data.count(b'"score"'))
    rows = decode(data, _rows_type(layout), member)
    check_count(len(rows))

    def place(row: int) -> str:
        return member.locate(f"Row {row + 1:,}")

    cells = map(attrgetter(layout.key), rows)
    geometry: Floats | MaskParser
    if layout.numbers:
        numbers = np.fromiter(chain.from_iterable(cells), float, len(rows) * layout.numbers)
        geometry = numbers.reshape(len(rows), -1)
    else:
        geometry = partial(_parse_masks, list(cells), place)
    image = [row.file_name or row.image_id for row in rows]
    file_names = {row.file_name for row in rows}
    return Rows(
        title=title,
        image=image,
        file_names=file_names,
        text_ids={key for key in set(image) - file_names if isinstance(key, str)},
        score=np.fromiter([row.score for row in rows], float, len(rows)),
        categories={row.category_id for row in rows} - {None},
        geometry=geometry,
        place=place,
        box_format="xyxy" if layout.key == "xyxy" else "xywh",
        listed_images=listed,
    )


def read_id_map(members: list[Member]) -> list[ListedImage]:
    try:
        if len(members) == 1 and _is_object(members[0].data):
            listed = _listed(decode(members[0].data, Document, members[0]), members[0])
            if any(entry.file_name for entry in listed):
                return listed
    except Refusal as refusal:
        raise Refusal(f"The id map ({option('id_map')}) cannot be read. {refusal}") from None
    raise Refusal(
        f"The id map ({option('id_map')}) must be a COCO annotation file: `images` with `id` and `file_name`."
    )


def _is_object(data: bytes) -> bool:
    opening = OPENING.match(data)
    return opening is not None and opening[1] == b"{"


def _listed(document: Document, member: Member) -> list[ListedImage]:
    data = bytes(document.images)
    if data.count(b"{") > MAX_DETECTIONS:
        raise Refusal(f"The list of images is over the limit of {MAX_DETECTIONS:,}.")
    return decode(data, list[ListedImage], member._replace(name=f"{member.name} images".strip()))


def _layout(data: bytes, task: str, member: Member) -> Layout:
    try:
        decode(data, list[FirstRow], member)
    except StopIteration as stop:
        first = stop.value
    else:
        raise no_detections()
    if not first.score:
        raise Refusal(f"{member.locate('Row 1')} {NO_SCORES}")
    held = [layout for layout in LAYOUTS if _holds(bytes(getattr(first, layout.key)), layout.numbers)]
    if task == "segm" and first.segmentation and (not held or SOME_MASK.search(data)):  # the first may be []
        return Layout("segm", "segmentation", 0)
    if not held:
        keys = [key for key in FirstRow.__struct_fields__ if getattr(first, key)]
        raise Refusal(
            f"{member.locate('Row 1')} has no shape (its known keys are {a_few(keys)}). A row needs a "
            "`bbox` of 4 numbers, a `bbox` of 5 or 8 or a `poly` of 8 for a rotated box, or a `segmentation`."
        )
    for layout in held:
        if layout.task == task:
            return layout
    raise WrongShapes(held[0].task)


def _holds(value: bytes, numbers: int) -> bool:
    if numbers:
        return value.startswith(b"[") and value.count(b",") == numbers - 1
    return re.search(rb"\d", value) is not None  # YOLOX puts an empty list on box rows


@cache
def _rows_type(layout: Layout) -> Any:
    shape: Any = tuple[(float,) * layout.numbers] if layout.numbers else msgspec.Raw  # type: ignore[misc]
    fields: list[Any] = [
        ("score", float),
        (layout.key, shape),
        ("image_id", int | str | None, None),
        ("file_name", str | None, None),
        ("category_id", int | float | str | None, None),
    ]
    return list[msgspec.defstruct("Row", fields, gc=False)]  # type: ignore[misc]


def _parse_masks(cells: list[msgspec.Raw], place: Callable[[int], str], rows: list[int]) -> Iterator[Mask]:
    try:
        for row in rows:
            if len(cells[row]) > MAX_MASK_BYTES:
                raise Refusal(f"{place(row)} is over the limit of {MAX_MASK_BYTES >> 20} MB a mask.")
            yield MASK_DECODER.decode(cells[row])
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        if "out of range" in str(error):
            raise not_finite(place(row)) from None
        raise Refusal(
            f"{place(row)} has a segmentation that is neither RLE (`size` and `counts`) nor a list of "
            f"polygons ([[x1, y1, x2, y2 …]]): {error}."
        ) from None
