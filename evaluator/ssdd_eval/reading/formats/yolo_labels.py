"""A folder of YOLO label files, one an image: `class coordinates score`, normalised to 0–1."""

from array import array
from collections.abc import Iterator, Sequence

import numpy as np

from ...arrays import Floats
from ...errors import Refusal
from ..archives import Member
from ..image_index import ImageIndex
from ..limits import MAX_POLYGON_POINTS
from ..rows import ImageKeys, Mask, MixUp, Rows, Wanted
from ..wording import WrongShapes, no_detections
from .lines import LineLayout, Lines, as_numbers, first_fields
from .per_image import CLASS_NUMBER, LARGEST_SHARE, by_run, image_keys, is_named_like_image

NAME = "yolo"
TITLE = "YOLO labels"
# By a line's count of fields.
BOXES = {
    6: LineLayout("bbox", "class cx cy w h score"),
    10: LineLayout("rbox", "class x1 y1 x2 y2 x3 y3 x4 y4 score"),
}
POLYGONS = LineLayout("segm", "class x1 y1 x2 y2 … score")
MAX_FIELDS = 2 * MAX_POLYGON_POINTS + 2


def looks_like(member: Member) -> bool:
    return _has_label_lines(member, allow_pixels=False)


def candidates(members: list[Member], index: ImageIndex) -> list[list[Member]]:
    return by_run(_label_files(members, index), index)


def parse(members: list[Member], wanted: Wanted) -> Rows:
    if not members[0].name:
        raise Refusal("This is one YOLO label file, which names no image. Zip the whole labels folder.")
    lines = Lines(members, wanted.max_rows)
    if not lines.text:
        raise no_detections()
    layout = _find_layout(lines)
    if layout is BOXES[10] and wanted.label_kind == POLYGONS.label_kind and _are_upright(lines):
        layout = POLYGONS  # early in training, each mask fills its box
    if layout.label_kind != wanted.label_kind:
        raise WrongShapes(layout.label_kind)
    if layout is POLYGONS:
        return _polygon_rows(lines, image_keys(members, lines))
    return _box_rows(lines, image_keys(members, lines), layout.fields)


def _label_files(members: list[Member], index: ImageIndex) -> list[Member]:
    named_like_image = [is_named_like_image(member, index) for member in members]
    # Only their names tell label files in pixels from DOTA text, and a single name may be chance.
    trust_names = sum(named_like_image) > 2
    has_labels = [
        _has_label_lines(member, allow_pixels=trust_names and is_named)
        for member, is_named in zip(members, named_like_image, strict=True)
    ]
    if not any(has_labels):
        return []
    # A damaged file among the labels must be refused, not passed over.
    return [member for file, member in enumerate(members) if has_labels[file] or named_like_image[file]]


def _find_layout(lines: Lines) -> LineLayout:
    field_counts = np.array([len(line.split(None, MAX_FIELDS)) for line in lines.text])
    if field_counts.max() > MAX_FIELDS:
        where = lines.where(int(field_counts.argmax()))
        raise Refusal(f"{where} is over the limit of {MAX_POLYGON_POINTS:,} points a polygon.")
    is_odd = field_counts % 2 == 1
    if is_odd.any():
        raise Refusal(
            f"{lines.where(int(is_odd.argmax()))} has no score at its end, or a number too many. "
            "Predict with save_conf=True (--save-conf in YOLOv5), into a new folder."
        )
    # A few polygons have two or four points by chance. If nearly all lines do, they are boxes.
    commonest = int(np.bincount(field_counts).argmax())
    if commonest in BOXES and (field_counts == commonest).mean() > 0.9:
        return BOXES[commonest]
    return POLYGONS


def _are_upright(lines: Lines) -> bool:
    """Whether every line of four points is an upright rectangle, as a model's rotated boxes never all are."""
    corners = (fields[1:-1] for line in lines.text if len(fields := line.split()) == 10)
    return all(len({*points[::2]}) <= 2 and len({*points[1::2]}) <= 2 for points in corners)


def _box_rows(lines: Lines, images: ImageKeys, fields: str) -> Rows:
    table = lines.table(lines.text, [("numbers", float, len(fields.split()))], fields)["numbers"]
    score_is_second = f"The score looks like the second number of each line. A line is `{fields}`."
    return Rows(
        title=TITLE,
        where=lines.where,
        images=images,
        score=table[:, -1],
        geometry=table[:, 1:-1],
        categories=_classes(table[:, 0]),
        numbering="positions",
        box_format="cxcywh",
        normalised=True,
        mix_up=MixUp(table[:, 2:], score_is_second),
    )


def _polygon_rows(lines: Lines, images: ImageKeys) -> Rows:
    class_and_score = [line[:40].split()[0] + b" " + line.rsplit(None, 1)[-1] for line in lines.text]
    classes, score = lines.table(class_and_score, [("numbers", float, 2)], POLYGONS.fields)["numbers"].T

    def parse_masks(rows: list[int]) -> Iterator[Mask]:
        for row in rows:
            ring = as_numbers(lines.text[row].split()[1:-1])
            if ring is None:
                raise lines.malformed(row, POLYGONS.fields)
            yield [ring]

    return Rows(
        title=TITLE,
        where=lines.where,
        images=images,
        score=score,
        geometry=parse_masks,
        categories=_classes(classes),
        numbering="positions",
        normalised=True,
    )


def _classes(numbers: Floats) -> Sequence[float]:
    return array("d", numbers.tobytes())  # a list would hold an object for each line


def _has_label_lines(member: Member, allow_pixels: bool) -> bool:
    fields = first_fields(member)[:10]
    if len(fields) < 5 or not CLASS_NUMBER.fullmatch(fields[0]):
        return False
    numbers = as_numbers(fields[1:])
    return numbers is not None and (
        allow_pixels or not any(abs(number) > LARGEST_SHARE for number in numbers)
    )
