"""Finds the header of a CSV file, and what its columns are."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple, NoReturn

from ...errors import Refusal
from ..wording import WrongShapes, a_few, quote

DELIMITERS = ",;\t|"
LINES_SEARCHED = 30  # a title may stand above the header

# Names are compared in lower case, without spaces, underscores and the like. Earlier ones are preferred.
FILE_NAMES = (
    "filename",
    "imagename",
    "imgname",
    "imagepath",
    "imgpath",
    "imagefile",
    "filepath",
    "file",
    "path",
)
IMAGE_IDS = ("imageid", "imgid")
IMAGES = (*FILE_NAMES, *IMAGE_IDS, "image", "img", "name")
SCORES = ("score", "scores", "confidence", "conf", "confidencescore", "probability", "prob")
CATEGORIES = (
    "classname",
    "categoryname",
    "name",
    "categoryid",
    "category",
    "classid",
    "class",
    "cls",
    "label",
)
SIDES = ("w h", "width height")
CENTRES = ("cx cy", "xc yc", "xcenter ycenter", "xcentre ycentre", "centerx centery", "centrex centrey")
TOP_LEFTS = ("xmin ymin", "left top", "x1 y1", "x0 y0", "x y")
# All of a box's numbers in one cell, as in a table of COCO rows.
LISTS = ("bbox", "poly", "rbox")
LISTS_BY_KIND = {"rbox": ("poly", "rbox")}  # which that kind prefers
EXPECTED = (
    "The header needs `image`, `score`, and `xmin, ymin, xmax, ymax` or `x, y, width, height`; "
    "for rotated boxes, `x1, y1 … x4, y4` or `cx, cy, width, height, angle`."
)


class Layout(NamedTuple):
    label_kind: str
    names: tuple[str, ...]
    box_format: str = "xywh"

    @property
    def is_rotated(self) -> bool:
        return len(self.names) > 4


def _layouts(label_kind: str, box_format: str, *parts: Sequence[str]) -> Iterator[Layout]:
    return (Layout(label_kind, tuple(" ".join(names).split()), box_format) for names in product(*parts))


# Corners come before sides, since a `width` and a `height` beside corners are often the image's.
LAYOUTS = (
    *_layouts("rbox", "xywh", ("x1 y1 x2 y2 x3 y3",), ("x4 y4",)),
    *_layouts("rbox", "xywh", ("x0 y0",), ("x1 y1 x2 y2 x3 y3",)),
    *_layouts("rbox", "xywh", (*CENTRES, "x y"), SIDES, ("angle", "theta", "rotation", "r", "a")),
    *_layouts("bbox", "xyxy", ("xmin ymin xmax ymax", "left top right bottom", "x1 y1 x2 y2", "x0 y0 x1 y1")),
    *_layouts("bbox", "cxcywh", CENTRES, SIDES),
    *_layouts("bbox", "xywh", TOP_LEFTS, SIDES),
)


class Header:
    def __init__(self, line: int, delimiter: str, cells: list[str]) -> None:
        self.line, self.delimiter, self.cells = line, delimiter, cells  # lines count from 0
        self.names = [_plain_name(cell) for cell in cells]

    @classmethod
    def find(cls, lines: Sequence[str]) -> Header | None:
        """The first line that names a box, and an image or a score. The third may be missing by mistake."""
        for number, line in enumerate(islice(lines, LINES_SEARCHED)):
            for delimiter in (delimiter for delimiter in DELIMITERS if delimiter in line):
                header = cls(number, delimiter, next(csv.reader([line], delimiter=delimiter)))
                has_box = bool(header.layouts() or header.first_of(LISTS))
                if has_box + bool(header.first_of(IMAGES)) + bool(header.first_of(SCORES)) >= 2:
                    return header
        return None

    @property
    def is_complete(self) -> bool:
        return all((self.layouts() or self.first_of(LISTS), self.first_of(IMAGES), self.first_of(SCORES)))

    def first_of(self, names: Sequence[str]) -> str | None:
        return next((name for name in names if name in self.names), None)

    def layouts(self) -> list[Layout]:
        """A rotated box's columns are not also an upright one's."""
        present = [layout for layout in LAYOUTS if set(layout.names).issubset(self.names)]
        rotated = {name for layout in present if layout.is_rotated for name in layout.names}
        return [each for each in present if each.is_rotated or rotated.isdisjoint(each.names)]

    def column(self, name: str) -> int:
        if self.names.count(name) > 1:
            cell = self.cells[self.names.index(name)]
            raise Refusal(f"The header has two columns named like {quote(cell)}. Remove or rename one.")
        return self.names.index(name)

    def image(self) -> str:
        return self.first_of(IMAGES) or self._lacks("image")

    def score(self) -> str:
        present = [self.cells[self.names.index(name)] for name in SCORES if name in self.names]
        if len(present) > 1:
            raise Refusal(
                f"The columns {a_few(present)} could each be the score. Remove or rename all but one."
            )
        return self.first_of(SCORES) or self._lacks("score")

    def category(self) -> str | None:
        return self.first_of([name for name in CATEGORIES if name != self.image()])

    def layout(self, label_kind: str) -> Layout:
        """That of a list has one name, and its kind is known only from the count of numbers."""
        present = self.layouts()
        for layout in present:
            if layout.label_kind == label_kind:
                return layout
        if listed := self.first_of((*LISTS_BY_KIND.get(label_kind, ()), *LISTS)):
            return Layout(label_kind, (listed,))
        if present:
            raise WrongShapes(present[0].label_kind)
        self._lacks("box")

    def _lacks(self, what: str) -> NoReturn:
        cells = a_few(filter(None, self.cells), shown=12)
        raise Refusal(f"The header has no column for the {what}: it has {cells}. {EXPECTED}")


def _plain_name(cell: str) -> str:
    """Also without a unit in brackets, and without what pandas puts before a nested key, as in `box.x1`."""
    name = re.sub(r"[\W_]", "", re.sub(r"\(.{0,10}\)|\[.{0,10}\]", "", cell.lower()))
    return re.sub(r"^b?box(?=[xywhltrbc])", "", name)
