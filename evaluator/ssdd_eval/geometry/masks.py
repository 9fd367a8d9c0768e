from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from pycocotools import mask as coco_mask

from ..arrays import Floats, Ints, batches, ranges
from .pairs import Overlaps
from .raster import Rings, fill_coco
from .rle import CHARACTERS_IN_CACHE, Strings, checked_areas
from .shared_pixels import LabelledPixels
from .tracing import trace


@dataclass(frozen=True, eq=False)
class Masks:
    """Pixel masks as COCO's compressed run lengths, known to be sound: C code reads them unchecked."""

    counts: Sequence[bytes]
    size: Ints  # width and height of each mask's image
    area: Floats  # in pixels

    @classmethod
    def from_polygons(cls, shapes: Sequence[Rings], size: Ints) -> Masks:
        """One mask for each list of flat x, y rings, by COCO's rasteriser."""
        counts = [fill_coco(rings, *wh) for rings, wh in zip(shapes, size.tolist(), strict=True)]
        return cls.from_counts(counts, size)

    @classmethod
    def from_counts(cls, counts: Sequence[bytes], size: Ints) -> Masks:
        """Raises `BrokenRuns` unless every string covers its image exactly."""
        return cls(counts, size, checked_areas(counts, _pixels(size)))

    @classmethod
    def with_overlaps(
        cls,
        counts: Sequence[bytes],
        size: Ints,
        image: Ints,
        ships: Masks,
        ship_image: Ints,
        are_crowds: bool = False,
    ) -> tuple[Masks, Overlaps]:
        """`from_counts` and `overlaps` together, which decodes each string once."""
        if not len(image) or not len(ship_image):
            return cls.from_counts(counts, size), Overlaps.join([])
        strings = Strings(counts, _pixels(size))
        labelled = LabelledPixels(list(Strings(ships.counts, _pixels(ships.size)).decode_all()))
        first_ship = np.searchsorted(ship_image, np.arange(image.max() + 2))
        ships_in_image = np.diff(first_ship)[image]
        area, parts = np.zeros(len(counts)), []
        for rows in strings.batches(ships_in_image):
            runs = strings.decode(rows)
            area[rows] = runs.area
            own = np.repeat(np.arange(len(runs.area)), ships_in_image[rows])
            ship = ranges(first_ship[image[rows]], ships_in_image[rows])
            own, ship, shared = labelled.shared_with(runs, own, ship)
            own += rows.start
            union = area[own] if are_crowds else area[own] + ships.area[ship] - shared
            parts.append((own, ship, np.divide(shared, union, out=np.zeros_like(shared), where=shared > 0)))
        return cls(counts, size, area), Overlaps.join(parts)

    @cached_property
    def bounds(self) -> Floats:
        rles, boxes = self.rles(), np.zeros((len(self.counts), 4))
        lengths = np.fromiter(map(len, self.counts), np.int64, len(self.counts))
        for part in batches(lengths, CHARACTERS_IN_CACHE):  # pycocotools unpacks all that it is given
            boxes[part] = coco_mask.toBbox(rles[part])
        x, y, width, height = boxes.T
        return np.stack([x, y, x + width, y + height])

    def take(self, rows: Ints) -> Masks:
        return Masks([self.counts[row] for row in rows.tolist()], self.size[rows], self.area[rows])

    def rles(self) -> list[dict[str, Any]]:
        """The masks as pycocotools takes them."""
        sizes = self.size[:, ::-1].tolist()
        return [{"size": size, "counts": counts} for size, counts in zip(sizes, self.counts, strict=True)]

    def redrawn(self, outlines: Sequence[Rings]) -> Masks:
        return Masks.from_polygons(outlines, self.size)

    def numbers(self) -> list:
        return [self.outline(row) for row in range(len(self.counts))]

    def to_bytes(self) -> bytes:
        return b"\n".join(self.counts)

    def identity(self, row: int) -> bytes:
        return self.counts[row]

    def outline(self, row: int) -> list[list[float]]:
        """Rings along the pixel edges, holes included: fill them by the even-odd rule."""
        return trace(self.counts[row], int(self.size[row, 1]))

    def overlaps(self, image: Ints, ships: Masks, ship_image: Ints, are_crowds: bool = False) -> Overlaps:
        return Masks.with_overlaps(self.counts, self.size, image, ships, ship_image, are_crowds)[1]


def _pixels(size: Ints) -> Ints:
    return size[:, 0] * size[:, 1]
