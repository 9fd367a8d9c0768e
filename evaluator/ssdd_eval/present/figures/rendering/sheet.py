"""A matplotlib figure on which things are placed in points from the top left. Its height is set last."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Literal

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patheffects import Normal
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D

from ...tables import printable
from ..panels import PAGE_HEIGHT
from .fonts import USUAL_FONT, font_for

POINTS = 72  # in an inch
TYPE_SIZE, LINE_HEIGHT = 7, 9
MARGIN = 1  # so that no stroke is cut at the edge
INK, SOFT_INK = "#000000", "#4a4a4a"
MOST_CHARACTERS = 600  # of one text that are measured
Align = Literal["left", "center", "right"]


class Sheet:
    def __init__(self, inches: float) -> None:
        self.figure = Figure()
        self.width = POINTS * inches
        self.warnings: list[str] = []
        self._to_inches = Affine2D()
        self.transform = self._to_inches + self.figure.dpi_scale_trans
        self._boxes: dict[Axes, tuple[float, float, float, float]] = {}

    def axes(self, left: float, top: float, width: float, height: float) -> Axes:
        axes = self.figure.add_axes((0, 0, 1, 1))
        self._boxes[axes] = left, top, width, height
        return axes

    def add(self, artist: Artist) -> None:
        artist.set_transform(self.transform)
        self.figure.add_artist(artist)

    def write(self, line: str, x: float, top: float, align: Align = "left", colour: str = INK) -> None:
        """One line, `LINE_HEIGHT` high. A user's text must come from `wrap`."""
        text = self.figure.text(
            x, top + TYPE_SIZE, line, ha=align, color=colour, font=_font(line), transform=self.transform
        )
        if font_for(line)[0] != USUAL_FONT:
            # As outlines: matplotlib embeds every font as TrueType, and many Chinese fonts are not.
            text.set_path_effects([Normal()])

    def write_lines(
        self, lines: Sequence[str], x: float, top: float, align: Align = "left", colour: str = INK
    ) -> None:
        for index, line in enumerate(lines):
            self.write(line, x, top + index * LINE_HEIGHT, align, colour)

    def wrap(self, text: str, width: float, most_lines: int = 3) -> list[str]:
        """Any text as lines that fit the width. It warns of all that cannot be shown."""
        rest = " ".join(printable(text).split())
        if len(rest) > MOST_CHARACTERS:
            rest = rest[: MOST_CHARACTERS // 2] + "…" + rest[-MOST_CHARACTERS // 2 :]
        rest = self._drawable(rest)
        lines: list[str] = []
        while rest and len(lines) < most_lines - 1:
            end = _line_end(rest, width)
            lines.append(rest[:end].rstrip())
            rest = rest[end:].lstrip()
        if text_width(rest) > width:
            # The middle goes, because the names of a method's variants differ at their ends.
            kept = _fitting(rest[::-1], width - text_width("…"))
            rest = "…" + rest[-kept:]
            self.warnings.append(
                f"“{text[:80]}” is cut short in the figure. Shorten it, or widen the figure."
            )
        return [*lines, rest] if rest else lines

    def finish(self, bottom: float) -> None:
        height = bottom + MARGIN
        self.figure.set_size_inches(self.width / POINTS, height / POINTS)
        self._to_inches.translate(0, -height).scale(1 / POINTS, -1 / POINTS)
        for axes, (left, top, across, down) in self._boxes.items():
            axes.set_position(
                (left / self.width, 1 - (top + down) / height, across / self.width, down / height)
            )
        if height > POINTS * PAGE_HEIGHT:
            self.warnings.append(
                f"The figure is {height / POINTS:.1f} inches tall, and a page holds about {PAGE_HEIGHT:g}. "
                "Show less in it, or choose another width."
            )

    def _drawable(self, text: str) -> str:
        lacking = font_for(text)[1]
        if lacking:
            self.warnings.append(
                f"No installed font has all the characters of “{text[:80]}”, so the figure shows their code "
                "points. Install a font that has them, such as Noto Sans CJK for Chinese."
            )
        return "".join(f"[U+{ord(one):04X}]" if one in lacking else one for one in text)


def text_width(line: str) -> float:
    return text_to_path.get_text_width_height_descent(line, _font(line), ismath=False)[0] if line else 0


def _font(line: str) -> FontProperties:
    return FontProperties(fname=font_for(line)[0], size=TYPE_SIZE)


def _fitting(text: str, width: float) -> int:
    """How many of the first characters fit the width: at least one."""
    return max(bisect_right(range(1, len(text) + 1), width, key=lambda end: text_width(text[:end])), 1)


def _line_end(text: str, width: float) -> int:
    """After a space or a joining sign if there is one, and otherwise within a word."""
    if text_width(text) <= width:
        return len(text)
    end = _fitting(text, width)
    breaks = [at for at in range(1, end + 1) if text[at - 1] in " -_/+," or text[at : at + 1] == " "]
    return breaks[-1] if breaks and breaks[-1] > end / 3 else end
