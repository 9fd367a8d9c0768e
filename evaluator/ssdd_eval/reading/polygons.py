"""Collects a file's polygons and checks them all before any is filled, since filling is the slow part."""

from array import array
from collections.abc import Iterator, Sequence

import numpy as np

from ..arrays import Floats, Ints, batches, group_starts
from ..errors import Refusal
from ..geometry.raster import fill_coco, fill_with_edge
from .checks import check_nearby, check_numbers
from .limits import MAX_MEAN_OUTLINE_PIXELS, MAX_OUTLINE_PIXELS, MAX_POLYGON_POINTS
from .rows import Rows

POINTS_AT_ONCE = 100_000


class Polygons:
    def __init__(self, rows: Rows) -> None:
        self._rows = rows
        self._in_file: list[int] = []
        self._ring_lengths: list[list[int]] = []
        self._numbers = array("d")

    def add(self, row: int, rings: Sequence[list[float]]) -> None:
        lengths = list(map(len, rings))
        if problem := _problem(lengths):
            raise Refusal(f"{self._rows.place(row)} {problem}")
        self._in_file.append(row)
        self._ring_lengths.append(lengths if any(lengths) else [2])
        for ring in rings if any(lengths) else [[0.0, 0.0]]:  # one point keeps an empty mask's place
            self._numbers.fromlist(ring)

    def to_pixels(self, size: Ints, scale: Floats | None) -> Floats:
        """Scales and checks the polygons, and returns their bounds. Arguments have a row for each."""
        points = np.frombuffer(self._numbers).reshape(-1, 2)
        count = np.fromiter(map(sum, self._ring_lengths), np.int64) // 2
        start = group_starts(count)
        bounds = np.hstack([np.minimum.reduceat(points, start), np.maximum.reduceat(points, start)])
        check_numbers(bounds, self._place)
        scale = np.ones(size.shape) if scale is None else scale
        bounds *= np.tile(scale, 2)
        check_nearby(bounds.T, size.T, self._rows, self._place)

        outline = np.empty(len(count))
        for part in batches(count, POINTS_AT_ONCE):
            first = start[part] - start[part.start]
            own = points[start[part.start] :][: count[part].sum()]
            own *= np.repeat(scale[part], count[part], axis=0)
            steps = np.abs(np.diff(own, axis=0, prepend=0))
            steps[first] = 0
            outline[part] = np.add.reduceat(steps, first).sum(axis=1) / 2
        allowed = MAX_OUTLINE_PIXELS + MAX_MEAN_OUTLINE_PIXELS * len(outline)
        if outline.max() > MAX_OUTLINE_PIXELS or outline.sum() > allowed:
            place = self._place(int(outline.argmax()))
            raise Refusal(f"{place} takes the polygons' outlines over the limit on length. Save RLE.")
        return bounds.T

    def fill(self, size: Ints) -> Iterator[bytes]:
        numbers, stop = np.frombuffer(self._numbers), 0
        for lengths, (width, height) in zip(self._ring_lengths, size.tolist(), strict=True):
            rings = [numbers[stop : (stop := stop + length)] for length in lengths]
            if self._rows.normalised:
                yield fill_with_edge(rings[0], width, height)
            else:
                yield fill_coco(rings, width, height)

    def _place(self, polygon: int) -> str:
        return self._rows.place(self._in_file[polygon])


def _problem(ring_lengths: list[int]) -> str | None:
    if max(sum(ring_lengths), len(ring_lengths)) > 2 * MAX_POLYGON_POINTS:
        return f"is over the limit of {MAX_POLYGON_POINTS:,} points a polygon. Save RLE."
    if any(length % 2 for length in ring_lengths):
        return "has a polygon with an odd count of numbers. A polygon is x1, y1, x2, y2 …"
    if len(ring_lengths) > 2 and set(ring_lengths) == {2}:
        return "has a polygon written as [x, y] pairs. COCO's is [[x1, y1, x2, y2 …]]."
    return None
