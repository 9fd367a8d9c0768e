"""One text file of `name score coordinates`: DOTA's Task1 and Task2, and VOC's result files."""

import re

from ...errors import Refusal
from ..archives import Member
from ..image_index import ImageIndex
from ..rows import Rows
from ..wording import WrongShapes
from .lines import Lines, as_numbers, first_fields

NAME = "task-text"
# By the count of coordinates: the task, the format's title, and a line's fields.
KINDS = {
    4: ("bbox", "DOTA Task2 or VOC text", "name score xmin ymin xmax ymax"),
    8: ("rbox", "DOTA Task1 text", "name score x1 y1 x2 y2 x3 y3 x4 y4"),
}
FOLDERS = re.compile(rb".*[/\\]")  # dropped first, since they may hold spaces


def looks_like(member: Member) -> bool:
    return _count_numbers(member) - 1 in KINDS


def candidates(members: list[Member], images: ImageIndex) -> list[list[Member]]:
    return [[member] for member in members if 4 <= _count_numbers(member) <= 10]


def parse(members: list[Member], task: str) -> Rows:
    lines, numbers = Lines(members), _count_numbers(members[0])
    if numbers - 1 not in KINDS:
        problem = "no score" if numbers in KINDS else f"{numbers} numbers"
        forms = " or ".join(f"`{fields}`" for _, _, fields in KINDS.values())
        raise Refusal(f"{lines.place(0)} has {problem} after the image's name. A line is {forms}.")
    holds, title, fields = KINDS[numbers - 1]
    if holds != task:
        raise WrongShapes(holds)

    text = lines.text
    if b"/" in members[0].data or b"\\" in members[0].data:
        text = list(map(_without_folders, text))
    table = lines.table(text, [("name", object), ("score", float), ("shape", float, numbers - 1)], fields)
    score, shape = table["score"].copy(), table["shape"].copy()
    if (score > 1).any() and ((shape[:, -1] > 0) & (shape[:, -1] <= 1)).all():
        raise Refusal(f"The score looks like the last number of each line. A line is `{fields}`.")
    return Rows(title, table["name"].tolist(), score, (), shape, lines.place, box_format="xyxy")


def _without_folders(line: bytes) -> bytes:
    folders = FOLDERS.match(line)
    return line[folders.end() :] if folders else line


def _count_numbers(member: Member) -> int:
    return len(as_numbers(_without_folders(b" ".join(first_fields(member))).split()[1:]) or ())
