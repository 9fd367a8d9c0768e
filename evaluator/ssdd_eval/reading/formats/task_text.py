"""One text file of `name score coordinates`: DOTA's Task1 and Task2, and VOC's result files."""

import re

from ..archives import Member
from ..checks import check_score_is_not_last
from ..image_index import ImageIndex
from ..row_values import RowValues
from ..rows import ImageKeys, Rows, Wanted
from .lines import LineLayout, Lines, as_numbers, choose_layout, first_fields

NAME = "task-text"
# By the count of numbers after the name.
LAYOUTS = {
    5: LineLayout("bbox", "name score xmin ymin xmax ymax"),
    9: LineLayout("rbox", "name score x1 y1 x2 y2 x3 y3 x4 y4"),
}
TITLES = {5: "DOTA Task2 or VOC text", 9: "DOTA Task1 text"}
FOLDERS = re.compile(rb".*[/\\]")  # dropped first, since they may hold spaces


def looks_like(member: Member) -> bool:
    return _numbers_in_first_line(member) in LAYOUTS


def candidates(members: list[Member], index: ImageIndex) -> list[list[Member]]:
    return [[member] for member in members if 4 <= _numbers_in_first_line(member) <= 10]


def parse(members: list[Member], wanted: Wanted) -> Rows:
    (member,) = members
    lines, numbers = Lines(members, wanted.max_rows), _numbers_in_first_line(member)
    layout = choose_layout(lines, LAYOUTS, numbers, "the image's name", wanted.label_kind)

    text = lines.text
    if b"/" in member.data or b"\\" in member.data:
        text = [_without_folders(line) for line in text]
    table = lines.table(
        text, [("name", object), ("score", float), ("box", float, numbers - 1)], layout.fields
    )
    score, boxes = table["score"].copy(), table["box"].copy()
    check_score_is_not_last(score, boxes[:, -1], layout.fields)
    return Rows(
        title=TITLES[numbers],
        where=lines.where,
        images=ImageKeys(RowValues.of(table["name"].tolist())),
        score=score,
        geometry=boxes,
        box_format="xyxy",
    )


def _without_folders(line: bytes) -> bytes:
    folders = FOLDERS.match(line)
    return line[folders.end() :] if folders else line


def _numbers_in_first_line(member: Member) -> int:
    """After the image's name. It is 0 if there is anything else."""
    line = _without_folders(b" ".join(first_fields(member)))
    return len(as_numbers(line.split()[1:]) or ())
