"""Collects a file's polygons and checks them all before any is filled, since filling is the slow part."""

import struct
from collections.abc import Iterator, Sequence

import numpy as np

from ..arrays import Floats, Ints, batches, group_starts
from ..errors import Refusal
from ..geometry.raster import fill_coco, fill_with_edge
from .checks import check_coordinates, check_nearby
from .limits import MAX_MEAN_OUTLINE_PIXELS, MAX_OUTLINE_PIXELS, MAX_POLYGON_POINTS
from .rows import Rows

POINTS_AT_ONCE = 100_000


class Polygons:
    """A polygon is one mask's rings. All their coordinates lie in one flat array, which saves memory."""

    def __init__(self, rows: Rows) -> None:
        self._rows = rows
        self._row_of_polygon: list[int] = []
        self._ring_lengths: list[list[int]] = []
        self._coordinates = bytearray()

    def add(self, row: int, rings: Sequence[list[float]]) -> None:
        lengths = list(map(len, rings))
        if problem := _problem(lengths):
            raise Refusal(f"{self._rows.where(row)} {problem}")
        if not any(lengths):  # an empty mask becomes one point, so that every polygon has bounds
            rings, lengths = [[0.0, 0.0]], [2]
        self._row_of_polygon.append(row)
        self._ring_lengths.append(lengths)
        for ring in rings:
            self._coordinates += struct.pack(f"{len(ring)}d", *ring)  # quicker than `array.fromlist`

    def to_pixels(self, image_size: Ints, scale: Floats | None) -> Floats:
        """Scales and checks the polygons, and returns their bounds. Arguments have a row for each."""
        points = np.frombuffer(self._coordinates).reshape(-1, 2)
        point_count = np.fromiter(map(sum, self._ring_lengths), np.int64) // 2
        first_point = group_starts(point_count)
        bounds = np.hstack(
            [np.minimum.reduceat(points, first_point), np.maximum.reduceat(points, first_point)]
        )
        check_coordinates(bounds, self._where)
        if scale is None:
            scale = np.ones(image_size.shape)
        bounds *= np.tile(scale, 2)
        check_nearby(bounds.T, image_size, self._where, self._rows.normalised)

        outline_length = np.empty(len(point_count))
        for batch in batches(point_count, POINTS_AT_ONCE):
            start = first_point[batch.start]
            batch_points = points[start : start + point_count[batch].sum()]
            batch_points *= np.repeat(scale[batch], point_count[batch], axis=0)
            outline_length[batch] = _outline_lengths(batch_points, first_point[batch] - start)
        self._check_lengths(outline_length)
        return bounds.T

    def fill(self, image_size: Ints) -> Iterator[bytes]:
        coordinates, start = np.frombuffer(self._coordinates), 0
        for lengths, (width, height) in zip(self._ring_lengths, image_size.tolist(), strict=True):
            rings = []
            for length in lengths:
                rings.append(coordinates[start : start + length])
                start += length
            if self._rows.normalised:
                yield fill_with_edge(rings[0], width, height)
            else:
                yield fill_coco(rings, width, height)

    def _check_lengths(self, outline_length: Floats) -> None:
        allowed_in_all = MAX_OUTLINE_PIXELS + MAX_MEAN_OUTLINE_PIXELS * len(outline_length)
        if outline_length.max() > MAX_OUTLINE_PIXELS or outline_length.sum() > allowed_in_all:
            where = self._where(int(outline_length.argmax()))
            raise Refusal(f"{where} takes the polygons' outlines over the limit on length. Save RLE.")

    def _where(self, polygon: int) -> str:
        return self._rows.where(self._row_of_polygon[polygon])


def _outline_lengths(points: Floats, first_point: Ints) -> Floats:
    """For each polygon, half of the sum of its steps in x and in y."""
    steps = np.abs(np.diff(points, axis=0, prepend=0))
    steps[first_point] = 0  # the step from the polygon before
    return np.add.reduceat(steps, first_point).sum(axis=1) / 2


def _problem(ring_lengths: list[int]) -> str | None:
    if max(sum(ring_lengths), len(ring_lengths)) > 2 * MAX_POLYGON_POINTS:
        return f"is over the limit of {MAX_POLYGON_POINTS:,} points a polygon. Save RLE."
    if any(length % 2 for length in ring_lengths):
        return "has a polygon with an odd count of numbers. A polygon is x1, y1, x2, y2 …"
    if len(ring_lengths) > 2 and set(ring_lengths) == {2}:
        return "has a polygon written as [x, y] pairs. COCO's is [[x1, y1, x2, y2 …]]."
    return None
