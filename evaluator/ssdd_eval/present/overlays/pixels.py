"""A ship-or-background mask as three filled regions: its right, false and missed pixels."""

import math
from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np

from ...arrays import Bools, Floats
from ...datasets.model import Labels
from ...geometry import Masks
from ...geometry.bitmaps import Bitmap
from ...geometry.raster import encode_pixels
from ...scoring.pixel_report import FALSE, MISSED, RIGHT, PixelReport
from ...tasks.semantic import IOU, SemanticMasks
from ..notation import TEXT
from .drawing import Drawing, ImageToDraw
from .shapes import Outline, Overlay, Shape, Window
from .svg import SvgOverlay, SvgShape, svg_path

# An outline's time and bytes follow the number of its corners. A corner takes up to about 7 bytes.
PAGE_CORNERS = 120_000
FIGURE_STRIPS = 90_000
MOST_PIXELS = 2_000_000  # of one image that are looked at
CELLS = 64  # along an image's longer side, in which a figure looks for its errors
SIMPLIFIED = "Some of it is drawn in larger pixels, to keep the page light. The counts are exact."


class PixelDrawing(Drawing):
    task_class = SemanticMasks
    has_scores = False
    counting = "pixel by pixel"
    summary_meaning = "IoU is that of each image's ship pixels, in percent."

    def label_shape(self, labels: Labels, row: int) -> Shape:
        return Shape("ship_pixels", labels.shapes, row)

    def overlay(self, wanted: ImageToDraw, labels: Labels) -> Overlay:
        regions = _regions(*_bitmaps(wanted), step=1)
        return Overlay(0, [], [_shape(kind, pixels) for kind, pixels in regions.items()], _counts(wanted))

    def outlines(self, wanted: ImageToDraw, labels: Labels, window: Window, share: float) -> list[Outline]:
        step = _step_for(window.size)
        regions = _regions(*_bitmaps(wanted), step, window)
        strips = [
            _strips(kind, pixels, step, window, share / len(regions)) for kind, pixels in regions.items()
        ]
        return [outline for outline in strips if outline.rings]

    def label_outlines(
        self, wanted: ImageToDraw, labels: Labels, window: Window, share: float
    ) -> list[Outline]:
        step = _step_for(window.size)
        return [_strips("ship_pixels", _bitmaps(wanted)[1].pixels(step, window), step, window, share)]

    def marks(self, wanted: ImageToDraw, labels: Labels) -> tuple[Floats, Floats]:
        """The cells of a coarse grid that hold a predicted or a labelled pixel."""
        predicted, labelled = _bitmaps(wanted)
        step = _step_for((predicted.width, predicted.height))
        says_ship, is_ship = predicted.pixels(step), labelled.pixels(step)
        side = math.ceil(max(is_ship.shape) / CELLS)
        row, column = np.nonzero(_count_in_cells(says_ship | is_ship, side))
        errors = _count_in_cells(says_ship != is_ship, side)[row, column]
        return float(side * step) * np.array([column, row, column + 1, row + 1]), errors

    def summary(self, counts: Mapping[str, int]) -> dict[str, str]:
        union = counts[RIGHT] + counts[FALSE] + counts[MISSED]
        return {IOU.symbol: TEXT.value(IOU, counts[RIGHT] / union if union else None)}

    def svg_overlays(self, wanted: Sequence[ImageToDraw], labels: Labels) -> list[SvgOverlay]:
        """The regions share the page's corners. The simplest come first, and leave the rest to the others."""
        drawn = [SvgOverlay(0, counts=_counts(one)) for one in wanted]
        regions = []
        for one, svg in zip(wanted, drawn, strict=True):
            predicted, labelled = _bitmaps(one)
            size = predicted.width, predicted.height
            step = _step_for(size)
            for kind, pixels in _regions(predicted, labelled, step).items():
                if svg.counts[kind]:
                    regions.append((_Region(kind, pixels, step, size), svg))

        remaining = PAGE_CORNERS
        regions.sort(key=lambda pair: pair[0].corners)
        for done, (region, svg) in enumerate(regions):
            while region.corners > remaining // (len(regions) - done):
                region = region.coarser()
            remaining -= region.corners
            svg.predictions.append(region.svg_shape())  # so a simplified region lies under the exact ones
            if region.step > 1:
                svg.note = SIMPLIFIED
        return drawn


class _Region:
    """`pixels` is every `step`-th row and column of an image whose width and height are `size`."""

    def __init__(self, kind: str, pixels: Bools, step: int, size: tuple[int, int]) -> None:
        self.kind, self.pixels, self.step, self.size = kind, pixels, step, size
        # The outline turns wherever an odd number of the four pixels around a point are set.
        self.corners = int(np.count_nonzero(np.diff(np.diff(np.pad(pixels, 1), axis=0), axis=1)))

    def coarser(self) -> _Region:
        """By sampling, which keeps the density of specks and noise."""
        return _Region(self.kind, self.pixels[::2, ::2], 2 * self.step, self.size)

    def svg_shape(self) -> SvgShape:
        rings = _shape(self.kind, self.pixels).rings()
        if self.step > 1:
            rings = [
                [min(number * self.step, end) for number, end in zip(ring, cycle(self.size))]
                for ring in rings
            ]
        return SvgShape(self.kind, svg_path(rings), exact=self.step == 1)


def _strips(kind: str, pixels: Bools, step: int, window: Window, share: float) -> Outline:
    """A rectangle for each run of a row. A region's rings need the even-odd rule, which matplotlib lacks."""
    edges = np.diff(np.pad(pixels, ((0, 0), (1, 1))))
    if np.count_nonzero(edges) > 2 * max(share * FIGURE_STRIPS, 1):
        return _strips(kind, pixels[::2, ::2], 2 * step, window, share)
    rows, columns = np.nonzero(edges)
    x, y = np.minimum(window.left + step * columns, window.right), window.top + step * rows[::2]
    left, right, bottom = x[::2], x[1::2], np.minimum(y + step, window.bottom)
    return Outline(kind, np.array([left, y, right, y, right, bottom, left, bottom]).T.tolist(), step == 1)


def _step_for(size: tuple[int, int]) -> int:
    return math.ceil(math.sqrt(math.prod(size) / MOST_PIXELS))


def _count_in_cells(pixels: Bools, side: int) -> Floats:
    rows, columns = (np.arange(0, length, side) for length in pixels.shape)
    return np.add.reduceat(np.add.reduceat(pixels, rows, axis=0, dtype=float), columns, axis=1)


def _bitmaps(wanted: ImageToDraw) -> tuple[Bitmap, Bitmap]:
    assert isinstance(wanted.report, PixelReport)
    both = wanted.report.overlay(wanted.name)
    return both["predicted"], both["labelled"]


def _counts(wanted: ImageToDraw) -> dict[str, int]:
    return {key: int(counts[wanted.image]) for key, counts in wanted.report.tallies().items()}


def _regions(
    predicted: Bitmap, labelled: Bitmap, step: int, window: Window | None = None
) -> dict[str, Bools]:
    says_ship, is_ship = predicted.pixels(step, window), labelled.pixels(step, window)
    return {MISSED: is_ship & ~says_ship, FALSE: says_ship & ~is_ship, RIGHT: says_ship & is_ship}


def _shape(kind: str, pixels: Bools) -> Shape:
    height, width = pixels.shape
    counts = encode_pixels(pixels.T, width)
    return Shape(kind, Masks.from_counts([counts], np.array([[width, height]], np.int64)), 0)
