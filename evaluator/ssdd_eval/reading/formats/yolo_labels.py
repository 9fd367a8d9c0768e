"""A folder of YOLO label files, one an image: `class coordinates score`, normalised to 0–1."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ...errors import Refusal
from ..archives import Member
from ..image_index import ImageIndex
from ..limits import MAX_POLYGON_POINTS
from ..rows import Mask, Rows
from ..wording import WrongShapes, no_detections
from .lines import Lines, as_numbers, first_fields

NAME = "yolo"
TITLE = "YOLO labels"
CLASS = re.compile(rb"\d{1,2}(\.0*(e\+00)?)?")
# By a line's count of fields: the task, and what the fields are.
BOXES = {6: ("bbox", "class cx cy w h score"), 10: ("rbox", "class x1 y1 x2 y2 x3 y3 x4 y4 score")}
MOST_FIELDS = 2 * MAX_POLYGON_POINTS + 2


def looks_like(member: Member) -> bool:
    return _is_label_file(member, any_unit=False)


def candidates(members: list[Member], images: ImageIndex) -> list[list[Member]]:
    named = [
        member.name.lower().endswith(".txt") and images.by_name(_stem(member)) is not None
        for member in members
    ]
    # Only their names tell label files in pixels from DOTA text, and a single name may be chance.
    sure = [
        _is_label_file(member, sum(named) > 2 and is_named)
        for member, is_named in zip(members, named, strict=True)
    ]
    if not any(sure):
        return []
    # A damaged file among the labels must be refused, not passed over.
    labels = [member for member, *signs in zip(members, named, sure, strict=True) if any(signs)]
    stems = map(_stem, labels)
    if len({stem if (image := images.by_name(stem)) is None else image for stem in stems}) == len(labels):
        return [labels]
    by_folder = defaultdict(list)
    for member in labels:
        by_folder[member.name.rpartition("/")[0]].append(member)
    return list(by_folder.values())


def parse(members: list[Member], task: str) -> Rows:
    if not members[0].name:
        raise Refusal("This is one YOLO label file, which names no image. Zip the whole labels folder.")
    lines = Lines(members)
    if not lines.text:
        raise no_detections()
    widths = np.array([len(line.split(None, MOST_FIELDS)) for line in lines.text])
    if widths.max() > MOST_FIELDS:
        place = lines.place(int(widths.argmax()))
        raise Refusal(f"{place} is over the limit of {MAX_POLYGON_POINTS:,} points a polygon.")
    if (widths % 2).any():
        raise Refusal(
            f"{lines.place(int((widths % 2).argmax()))} has no score at its end, or a number too many. "
            "Predict with save_conf=True (--save-conf in YOLOv5), into a new folder."
        )
    # A few polygons have two or four points by chance. If nearly all lines do, they are boxes.
    usual = int(np.bincount(widths).argmax())
    holds, fields = BOXES[usual] if usual in BOXES and (widths == usual).mean() > 0.9 else ("segm", "")
    if holds != task:
        raise WrongShapes(holds)
    rows_each = np.diff([*lines.starts, len(lines.text)])
    image = [
        stem for stem, rows in zip(map(_stem, members), rows_each.tolist(), strict=True) for _ in range(rows)
    ]
    if task == "segm":
        return _polygons(lines, image)
    table = lines.table(lines.text, [("numbers", float, usual)], fields)["numbers"]
    rival = table[:, 2:], f"The score looks like the second number of each line. A line is `{fields}`."
    classes = np.unique(table[:, 0]).tolist()
    return Rows(TITLE, image, table[:, -1], classes, table[:, 1:-1], lines.place, "cxcywh", True, rival=rival)


def _polygons(lines: Lines, image: list[str]) -> Rows:
    expected = "class x1 y1 x2 y2 … score"
    ends = [line[:40].split()[0] + b" " + line.rsplit(None, 1)[-1] for line in lines.text]
    classes, score = lines.table(ends, [("numbers", float, 2)], expected)["numbers"].T

    def parse_masks(rows: list[int]) -> Iterator[Mask]:
        for row in rows:
            ring = as_numbers(lines.text[row].split()[1:-1])
            if ring is None:
                raise lines.malformed(row, expected)
            yield [ring]

    return Rows(TITLE, image, score, np.unique(classes).tolist(), parse_masks, lines.place, normalised=True)


def _stem(member: Member) -> str:
    return re.sub(r"(?i)\.txt$", "", member.name.rpartition("/")[2])


def _is_label_file(member: Member, any_unit: bool) -> bool:
    fields = first_fields(member)[:10]
    numbers = as_numbers(fields[1:]) if len(fields) >= 5 and CLASS.fullmatch(fields[0]) else None
    return numbers is not None and (any_unit or not any(abs(number) > 2 for number in numbers))
