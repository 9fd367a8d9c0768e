"""What a figure shows, as plain data that can be sent to another process."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...errors import SSDDError
from ..charts import Chart
from ..methods import quoted
from ..overlays import Outline, Window

# Sizes on paper are in inches.
COLUMN_WIDTH, PAGE_WIDTH, PAGE_HEIGHT = 3.5, 7.16, 9.0  # as in IEEE's journals
WIDTHS = 2.0, 12.0
NARROWEST_IMAGE, NARROWEST_CHART = 0.8, 1.6
IMAGE_ASPECT = 4 / 3


def check_width(width: float) -> None:
    if not WIDTHS[0] <= width <= WIDTHS[1]:
        raise SSDDError(
            f"A figure's width is in inches, from {WIDTHS[0]:g} to {WIDTHS[1]:g}, and {width:g} is not. "
            f"One column of a paper is about {COLUMN_WIDTH}, and two are about {PAGE_WIDTH}."
        )


def check_subset(subset: str, known: Sequence[str]) -> None:
    if subset not in known:
        raise SSDDError(f"There is no subset {quoted(subset)}. There are: {', '.join(known)}.")


def columns_for(panels: int, width: float, narrowest: float) -> int:
    """The panels take as few rows as they can, and fill them evenly."""
    rows = math.ceil(panels / max(int(width / narrowest), 1))
    return math.ceil(panels / rows)


@dataclass(frozen=True)
class CurvePanel:
    chart: Chart  # a series for each method; its title is empty if the figure has one chart
    score_heading: Sequence[str]  # in lines
    scores: Sequence[str]  # of each method, for the legend
    enlarged: Chart | None = None  # its top right corner, to show beside it


@dataclass(frozen=True)
class CurvePanels:
    panels: Sequence[CurvePanel]
    columns: int


class ImagePanel(NamedTuple):
    outlines: Sequence[Outline]  # in the order of drawing
    summary: Mapping[str, str]  # short names and values, to write under it


@dataclass(frozen=True, eq=False)
class ImageRow:
    heading: Sequence[str]  # in lines, under the labels
    window: Window
    pixels: NDArray[np.uint8]  # of the window, in grey, and reduced if it is large
    panels: Sequence[ImagePanel]  # the labels, and then each method


class Heading(NamedTuple):
    name: str
    note: str = ""


@dataclass(frozen=True)
class ImagePanels:
    headings: Sequence[Heading]  # of each row's panels
    rows: Sequence[ImageRow]
    legend: Mapping[str, str]  # the title of each kind of outline
    notes: Sequence[str]  # sentences under the legend
    columns: int
