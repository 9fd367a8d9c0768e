"""COCO results JSON and its dialects: Ultralytics, MMRotate, Detectron2, Paddle, a whole COCO document."""

import re
from collections.abc import Collection
from typing import Any, NamedTuple

import msgspec

from ...errors import Refusal
from ...options import option
from ..archives import Member
from ..image_index import ImageIndex
from ..limits import MAX_DETECTIONS
from ..rows import ListedImage, Numbering, Rows, Wanted
from ..wording import OUTPUTS_TITLE, WrongShapes, a_few, no_detections, where_in_outputs
from .json_errors import NO_SCORES, decode
from .json_rows import read_rows

NAME = "coco"
OPENING = re.compile(rb"\s*([\[{])")
SOME_MASK = re.compile(rb'"segmentation"\s*:\s*(\{|\[\s*\[)')


class Layout(NamedTuple):
    """Under which key a row has its shape, and as how many numbers."""

    label_kind: str
    key: str
    numbers: int  # 0 for a mask
    box_format: str = "xywh"


MASKS = Layout("segm", "segmentation", 0)
COCO_BOXES = Layout("bbox", "bbox", 4)
# Those in which a model's boxes are uploaded, by their count of numbers.
OUTPUT_BOXES = {
    4: Layout("bbox", "xyxy", 4, box_format="xyxy"),
    5: Layout("rbox", "bbox", 5),
    8: Layout("rbox", "bbox", 8),
}
# In order of preference.
LAYOUTS = (
    Layout("rbox", "poly", 8),
    Layout("rbox", "rbox", 5),
    OUTPUT_BOXES[8],
    OUTPUT_BOXES[5],
    MASKS,
    COCO_BOXES,
    OUTPUT_BOXES[4],
)


class Document(msgspec.Struct):
    images: msgspec.Raw = msgspec.Raw(b"[]")
    annotations: msgspec.Raw = msgspec.Raw(b"")
    ssdd_outputs: bool = False  # see `outputs_document`
    ssdd_numbering: Numbering = "ids"


class FirstRow(msgspec.Struct):
    """The keys of the first row, which decide how every row is read. An absent one is empty."""

    score: msgspec.Raw = msgspec.Raw()
    poly: msgspec.Raw = msgspec.Raw()
    rbox: msgspec.Raw = msgspec.Raw()
    bbox: msgspec.Raw = msgspec.Raw()
    xyxy: msgspec.Raw = msgspec.Raw()
    segmentation: msgspec.Raw = msgspec.Raw()

    def __post_init__(self) -> None:
        raise FirstRowDecoded(self)


class FirstRowDecoded(Exception):
    """Stops the decoder after one row of a list, and carries that row out.

    msgspec has no other way to stop, and passing over the other rows would make scoring 10% slower.
    """

    def __init__(self, row: FirstRow) -> None:
        self.row = row


def looks_like(member: Member) -> bool:
    data = member.data
    return (
        bool(OPENING.match(data)) and b'"score"' in data and (b'"image_id"' in data or b'"file_name"' in data)
    )


def candidates(members: list[Member], index: ImageIndex) -> list[list[Member]]:
    documents = [member for member in members if OPENING.match(member.data) and not is_labelme(member)]
    if len(members) == 1:
        return [documents] if documents else []
    # Beside other files, settings and annotations are passed over.
    return [[member] for member in documents if b'"score"' in member.data]


def is_labelme(member: Member) -> bool:
    """The annotation tool's file for one image."""
    return _is_object(member.data) and b'"shapes"' in member.data and b'"imagePath"' in member.data


def parse(members: list[Member], wanted: Wanted) -> Rows:
    (member,) = members
    data, listed, title, is_outputs = member.data, [], "COCO results JSON", False
    numbering: Numbering = "ids"
    if _is_object(data):
        document = decode(data, Document, member)
        if not document.annotations:
            raise Refusal(
                "The JSON is an object without `annotations`. Upload a list of rows, one a detection."
            )
        data, listed = bytes(document.annotations), _listed_images(document, member)
        is_outputs, numbering = document.ssdd_outputs, document.ssdd_numbering
        title = OUTPUTS_TITLE if is_outputs else "COCO document"
    layout = _find_layout(data, wanted.label_kind, member)
    rows = read_rows(data, member, layout.key, layout.numbers, wanted.max_rows)

    def where(row: int) -> str:
        return where_in_outputs(rows.images.by_row, row) if is_outputs else member.where(f"Row {row + 1:,}")

    return Rows(
        title=title,
        where=where,
        images=rows.images,
        score=rows.score,
        geometry=rows.geometry(where),
        categories=rows.categories,
        numbering=numbering,
        box_format=layout.box_format,
        listed_images=listed,
    )


def outputs_document(rows: list[dict[str, Any]], numbering: Numbering) -> bytes:
    """A model's outputs as a file. It is marked, so that a site's messages name images and not rows."""
    return msgspec.json.encode({"ssdd_outputs": True, "ssdd_numbering": numbering, "annotations": rows})


def choose_layout(present: Collection[Layout], label_kind: str) -> Layout:
    preferred_first = [layout for layout in LAYOUTS if layout in present]
    for layout in preferred_first:
        if layout.label_kind == label_kind:
            return layout
    raise WrongShapes(preferred_first[0].label_kind)


def parse_id_map(members: list[Member]) -> list[ListedImage]:
    try:
        if len(members) == 1 and _is_object(members[0].data):
            listed = _listed_images(decode(members[0].data, Document, members[0]), members[0])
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


def _listed_images(document: Document, member: Member) -> list[ListedImage]:
    data = bytes(document.images)
    if data.count(b"{") > MAX_DETECTIONS:
        raise Refusal(f"The list of images is over the limit of {MAX_DETECTIONS:,}.")
    return decode(data, list[ListedImage], member._replace(name=f"{member.name} images".strip()))


def _first_row(data: bytes, member: Member) -> FirstRow:
    try:
        decode(data, list[FirstRow], member)
    except FirstRowDecoded as decoded:
        return decoded.row
    raise no_detections()


def _find_layout(data: bytes, label_kind: str, member: Member) -> Layout:
    first = _first_row(data, member)
    if not first.score:
        raise Refusal(f"{member.where('Row 1')} {NO_SCORES}")
    present = [layout for layout in LAYOUTS if _has_shape(first, layout)]
    # The first mask may be an empty list, which YOLOX also puts on every row of boxes.
    if label_kind == MASKS.label_kind and first.segmentation and (not present or SOME_MASK.search(data)):
        return MASKS
    if not present:
        keys = [key for key in FirstRow.__struct_fields__ if getattr(first, key)]
        raise Refusal(
            f"{member.where('Row 1')} has no shape (its known keys are {a_few(keys)}). A row needs a "
            "`bbox` of 4 numbers, a `bbox` of 5 or 8 or a `poly` of 8 for a rotated box, or a `segmentation`."
        )
    return choose_layout(present, label_kind)


def _has_shape(row: FirstRow, layout: Layout) -> bool:
    value = getattr(row, layout.key)
    if layout is MASKS:
        return re.search(rb"\d", value) is not None
    text = bytes(value)
    return text.startswith(b"[") and text.count(b",") == layout.numbers - 1
