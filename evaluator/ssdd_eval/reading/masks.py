"""Checks each mask that is scored, and brings it to compressed run lengths."""

from typing import cast

import numpy as np

from ..arrays import Floats
from ..datasets.model import Labels
from ..errors import Refusal
from ..geometry import Masks, Overlaps
from ..geometry.raster import compress
from ..geometry.rle import BrokenRuns
from .polygons import Polygons
from .rows import KeptRows, MaskParser, Rle, Rows, Where


def read_masks(
    rows: Rows, parse: MaskParser, kept: KeptRows, labels: Labels
) -> tuple[Masks, Floats | None, Overlaps]:
    """The kept rows' masks, their bounds before clipping if all are polygons, and their overlaps."""
    row_of_mask, size = kept.row.tolist(), kept.image_size
    counts = [b""] * len(row_of_mask)
    polygons, polygon_masks = Polygons(rows), []
    heights_and_widths = zip(size[:, 1].tolist(), size[:, 0].tolist(), strict=True)
    for index, (mask, image_shape) in enumerate(zip(parse(row_of_mask), heights_and_widths, strict=True)):
        if isinstance(mask, Rle):
            counts[index] = _compressed(mask, image_shape, rows.where, row_of_mask[index])
        else:
            polygons.add(row_of_mask[index], mask)
            polygon_masks.append(index)

    bounds = None
    if polygon_masks:
        chosen = np.array(polygon_masks)
        bounds = polygons.to_pixels(size[chosen], None if kept.scale is None else kept.scale[chosen])
        for index, filled in zip(polygon_masks, polygons.fill(size[chosen]), strict=True):
            counts[index] = filled

    try:
        masks, overlaps = Masks.with_overlaps(
            counts, size, kept.image, cast(Masks, labels.shapes), labels.image
        )
    except BrokenRuns as broken:
        where = rows.where(row_of_mask[broken.mask])
        if counts[broken.mask].startswith((b"b'", b'b"')):
            raise Refusal(
                f"{where} has RLE counts written as b'…'. Save counts.decode(), not str(counts)."
            ) from None
        raise _broken_runs(where, str(broken)) from None
    return masks, bounds if len(polygon_masks) == len(counts) else None, overlaps


def _compressed(mask: Rle, image_shape: tuple[int, int], where: Where, row: int) -> bytes:
    if mask.size != image_shape:
        raise Refusal(
            f"{where(row)} has a mask of size {list(mask.size)}, but its image's height and width are "
            f"{list(image_shape)}. Resize masks to the original image, before encoding them as RLE."
        )
    if isinstance(mask.counts, str):
        return mask.counts.encode()
    height, width = mask.size
    if min(mask.counts, default=0) < 0 or sum(mask.counts) != height * width:
        raise _broken_runs(where(row), "do not add up to the image's pixels")
    return compress(mask.counts, width, height)


def _broken_runs(where: str, reason: str) -> Refusal:
    return Refusal(f"{where} has RLE counts that {reason}. Encode the mask with pycocotools.mask.encode.")
