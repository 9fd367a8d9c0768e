"""Lays out images with outlines over them: the labels, and then each method."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch, Rectangle
from matplotlib.path import Path
from matplotlib.patheffects import Normal, Stroke

from ....arrays import Floats
from ...overlays import COLOURS, Outline, Rings
from ..panels import ImagePanels, ImageRow
from .sheet import LINE_HEIGHT, MARGIN, SOFT_INK, Sheet, text_width

GAP = 2.5  # points between panels
# The image is dimmed and the colours are mixed with white, so that outlines are lighter than ships in grey.
BRIGHTEST, TINT = 0.62, 0.3
SWATCH, SWATCH_COLOUR = 17, "#3c3c3c"


class Look(NamedTuple):
    """What tells a kind of outline from the others without its colour."""

    dashes: tuple[float, ...] = ()
    marker: str = ""  # at its edge, and of one size however small the ship is
    line_width: float = 0.7
    is_filled: bool = False
    hatch: str | None = None
    opacity: float = 1


LOOKS = {
    "label": Look(),
    "found": Look(dashes=(1, 1.5), line_width=0.5),
    "crowd": Look(dashes=(5, 2), line_width=0.5),
    "hits": Look(),
    "missed": Look(dashes=(1.3, 0.9), marker="o", line_width=0.8),
    "false_alarms": Look(dashes=(3, 1.4), marker="X"),
    "badly_placed": Look(dashes=(3, 1.4), marker="^"),
    "duplicates": Look(dashes=(3, 1.4), marker="s"),
    "ship_pixels": Look(is_filled=True, opacity=0.65),
    "right_pixels": Look(is_filled=True),
    "false_pixels": Look(is_filled=True),
    "missed_pixels": Look(is_filled=True, hatch="/" * 12),
}
MARKER_SIZES = {"o": 3.3, "X": 4.6, "^": 4.2, "s": 3.1}


def lay_out_images(sheet: Sheet, content: ImagePanels) -> float:
    """Returns where the content ends."""
    columns = content.columns
    width = (sheet.width - 2 * MARGIN - (columns - 1) * GAP) / columns
    names = [sheet.wrap(heading.name, width - GAP) for heading in content.headings]
    summaries = [panel.summary for row in content.rows for panel in row.panels]
    are_named = all(text_width(_summary(summary, True)) <= width - 2 * GAP for summary in summaries)

    top: float = MARGIN
    for row in content.rows:
        is_first = row is content.rows[0]
        if (
            not is_first and len(names) > columns
        ):  # an image has several lines of panels, and a rule above them
            sheet.add(Line2D([MARGIN, sheet.width - MARGIN], [top, top], color=SOFT_INK, linewidth=0.4))
            top += GAP + 1
        height = width * min(row.window.size[1] / row.window.size[0], 1)
        for start in range(0, len(names), columns):
            shown = range(start, min(start + columns, len(names)))
            middles = {index: MARGIN + (index - start) * (width + GAP) + width / 2 for index in shown}
            if is_first or len(names) > columns:
                top += LINE_HEIGHT * max(len(names[index]) for index in shown)
                for index, middle in middles.items():
                    sheet.write_lines(names[index], middle, top - LINE_HEIGHT * len(names[index]), "center")
                top += 1
            if is_first and any(content.headings[index].note for index in shown):
                for index, middle in middles.items():
                    sheet.write(content.headings[index].note, middle, top - 1, "center", SOFT_INK)
                top += LINE_HEIGHT
            lines = 1
            for index, middle in middles.items():
                panel = row.panels[index]
                _draw_image(sheet.axes(middle - width / 2, top, width, height), row, panel.outlines)
                under = [_summary(panel.summary, are_named)] if index else _image_heading(sheet, row, width)
                sheet.write_lines(under, middle, top + height + 0.5, "center", SOFT_INK)
                lines = max(lines, len(under))
            top += height + LINE_HEIGHT * lines + GAP + 1

    top = _lay_out_legend(sheet, content.legend, top + 1)
    notes = [] if are_named else [f"Under each panel: {' / '.join(summaries[-1])}."]
    notes += content.notes
    if text_width(" ".join(notes)) <= sheet.width - 2 * MARGIN:
        notes = [" ".join(notes)]
    note_lines = [line for note in notes for line in sheet.wrap(note, sheet.width - 2 * MARGIN)]
    sheet.write_lines(note_lines, sheet.width / 2, top, "center", SOFT_INK)
    return top + LINE_HEIGHT * len(note_lines)


def _image_heading(sheet: Sheet, row: ImageRow, width: float) -> list[str]:
    return [line for text in row.heading for line in sheet.wrap(text, width)]


def _summary(summary: Mapping[str, str], is_named: bool) -> str:
    if is_named:
        return "  ".join(f"{name} {value}" for name, value in summary.items())
    return " / ".join(summary.values())


def _draw_image(axes: Axes, row: ImageRow, outlines: Sequence[Outline]) -> None:
    left, top, right, bottom = row.window
    axes.set_axis_off()
    grey = np.repeat((BRIGHTEST * row.pixels).astype(np.uint8)[:, :, None], 3, axis=2)
    axes.imshow(grey, extent=(left, right, bottom, top), interpolation="none")
    by_kind: dict[str, list[Outline]] = defaultdict(list)
    for outline in outlines:
        by_kind[outline.kind].append(outline)
    for kind, look in LOOKS.items():
        rings = [ring for one in by_kind[kind] for ring in one.rings if len(ring)]
        if rings:
            # `add_patch` would walk every segment, to widen limits that are set already.
            axes.add_artist(PathPatch(_path(rings), label=kind, **_patch_style(kind)))
        if look.marker and by_kind[kind]:
            points = [_marker_point(one, kind, row) for one in by_kind[kind] if any(map(len, one.rings))]
            axes.add_artist(Line2D(*np.reshape(points, (-1, 2)).T, label=kind, **_marker_style(kind)))


def _points(rings: Rings) -> Floats:
    return np.fromiter(chain.from_iterable(rings), float).reshape(-1, 2)


def _path(rings: Rings) -> Path:
    """Each ring is closed by its first point."""
    points = _points([[*ring, *ring[:2]] for ring in rings])
    ends = np.cumsum([len(ring) // 2 + 1 for ring in rings])
    codes = np.full(len(points), Path.LINETO)
    codes[ends - 1] = Path.CLOSEPOLY
    codes[[0, *ends[:-1]]] = Path.MOVETO
    return Path(points, codes)


def _marker_point(outline: Outline, kind: str, row: ImageRow) -> Floats:
    """Off the ship: at the top left of a missed one, and at the top right of a detection."""
    points = _points(outline.rings)
    direction = np.array([-1 if kind == "missed" else 1, -1])
    inset = 0.03 * max(row.window.size)
    corner = points[np.argmax(points @ direction)] + direction * inset / 2
    return np.clip(corner, np.add(row.window[:2], inset), np.subtract(row.window[2:], inset))


def _tinted(kind: str, white: float) -> tuple[float, ...]:
    return tuple(white + (1 - white) * part for part in to_rgb(COLOURS[kind]))


def _patch_style(kind: str) -> dict[str, Any]:
    look = LOOKS[kind]
    if look.is_filled:
        return {
            "facecolor": COLOURS[kind],
            "edgecolor": "white",
            "linewidth": 0,
            "hatch": look.hatch,
            "alpha": look.opacity,
        }
    return {
        "fill": False,
        "edgecolor": _tinted(kind, TINT),
        "linewidth": look.line_width,
        "linestyle": (0, look.dashes) if look.dashes else "solid",
        "joinstyle": "round",
        "path_effects": [
            Stroke(
                linewidth=look.line_width + 0.6,
                foreground="black",
                dashes={"dash_offset": 0, "dash_list": None},
            ),
            Normal(),
        ],
    }


def _marker_style(kind: str) -> dict[str, Any]:
    marker = LOOKS[kind].marker
    return {
        "linestyle": "none",
        "marker": marker,
        "markersize": MARKER_SIZES[marker],
        "markerfacecolor": _tinted(kind, 1.8 * TINT),
        "markeredgecolor": "black",
        "markeredgewidth": 0.4,
        "zorder": 3,
    }


def _lay_out_legend(sheet: Sheet, titles: Mapping[str, str], top: float) -> float:
    """In centred lines. Each sample stands on a dark ground, as it does in the images."""
    widths = {kind: SWATCH + 3 + text_width(title) + 8 for kind, title in titles.items()}
    lines: list[list[str]] = [[]]
    for kind in titles:
        if sum(widths[one] for one in [*lines[-1], kind]) - 8 > sheet.width:
            lines.append([])
        lines[-1].append(kind)
    if len(lines) > 1 and len(lines[-2]) > 2 and len(lines[-1]) == 1:  # no entry stands alone
        lines[-1].insert(0, lines[-2].pop())
    for line in lines:
        left = (sheet.width + 8 - sum(widths[kind] for kind in line)) / 2
        for kind in line:
            sheet.add(Rectangle((left, top), SWATCH, LINE_HEIGHT + 1, facecolor=SWATCH_COLOUR))
            sheet.add(Rectangle((left + 3.5, top + 3), SWATCH - 7, LINE_HEIGHT - 4, **_patch_style(kind)))
            if LOOKS[kind].marker:
                x = left + (3.5 if kind == "missed" else SWATCH - 3.5)
                sheet.add(Line2D([x], [top + 3], **_marker_style(kind)))
            sheet.write(titles[kind], left + SWATCH + 3, top + 0.5)
            left += widths[kind]
        top += LINE_HEIGHT + 3
    return top
