"""Checks each mask that counts, and brings it to compressed run lengths."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain

import numpy as np

from ..arrays import Floats, Ints
from ..errors import Refusal
from ..geometry import Masks
from ..geometry.raster import compress, fill_coco, fill_with_edge
from ..geometry.rle import BrokenRuns
from .checks import Place, check_nearby, check_numbers
from .limits import MAX_MEAN_OUTLINE_PIXELS, MAX_OUTLINE_PIXELS, MAX_POLYGON_POINTS
from .rows import Mask, Rle, Rows


def read_masks(
    rows: Rows, parse: Callable[[int], Mask], kept: Ints, size: Ints, scale: Floats | None
) -> tuple[Masks, Floats | None]:
    """The masks of the `kept` rows and, if all are polygons, their bounds before clipping to the image."""
    counts, bounds = [], []
    allowance = 2.0 * MAX_OUTLINE_PIXELS + MAX_MEAN_OUTLINE_PIXELS * len(kept)
    for at, (row, (width, height)) in enumerate(zip(kept.tolist(), size.tolist(), strict=True)):
        mask = parse(row)
        if isinstance(mask, Rle):
            counts.append(_counts(mask, width, height, rows, row))
            continue
        place = partial(_place_of, rows, row)
        points = _points(mask, place) * (1 if scale is None else scale[at])
        bounds.append(
            np.concatenate([points.min(axis=0), points.max(axis=0)]) if len(points) else np.zeros(4)
        )
        check_nearby(bounds[-1][:, None], size[at, :, None], rows, place)
        outline = np.abs(points[1:] - points[:-1]).sum() / 2
        allowance -= outline
        if outline > MAX_OUTLINE_PIXELS or allowance < 0:
            raise Refusal(
                f"{rows.place(row)} takes the polygons' outlines over the limit on length. Save RLE."
            )
        if rows.normalised:
            counts.append(fill_with_edge(points, width, height))
        else:
            rings = np.split(points.ravel(), np.cumsum([len(ring) for ring in mask[:-1]], dtype=int))
            counts.append(fill_coco(rings, width, height))
    try:
        masks = Masks.from_counts(counts, size)
    except BrokenRuns as broken:
        raise _broken(rows.place(int(kept[broken.mask])), str(broken)) from None
    return masks, np.transpose(bounds) if len(bounds) == len(kept) else None


def _counts(mask: Rle, width: int, height: int, rows: Rows, row: int) -> bytes:
    if mask.size != (height, width):
        raise Refusal(
            f"{rows.place(row)} has an RLE of size [{mask.size[0]}, {mask.size[1]}], but its image's "
            f"height and width are [{height}, {width}]. "
            "Resize masks to the original image before encoding them."
        )
    if isinstance(mask.counts, str):
        if mask.counts.startswith(("b'", 'b"')):
            raise Refusal(
                f"{rows.place(row)} has RLE counts written as b'…'. Save counts.decode(), not str(counts)."
            )
        return mask.counts.encode()
    if min(mask.counts, default=0) < 0 or sum(mask.counts) != width * height:
        raise _broken(rows.place(row), "do not add up to the image's pixels")
    return compress(mask.counts, width, height)


def _broken(place: str, reason: str) -> Refusal:
    return Refusal(f"{place} has RLE counts that {reason}. Encode the mask with pycocotools.mask.encode.")


def _place_of(rows: Rows, row: int, _point: int) -> str:
    return rows.place(row)


def _points(rings: Sequence[Sequence[float]], place: Place) -> Floats:
    numbers = sum(map(len, rings))
    if numbers > 2 * MAX_POLYGON_POINTS:
        raise Refusal(f"{place(0)} is over the limit of {MAX_POLYGON_POINTS:,} points a polygon. Save RLE.")
    if any(len(ring) % 2 for ring in rings):
        raise Refusal(f"{place(0)} has a polygon with an odd count of numbers. A polygon is x1, y1, x2, y2 …")
    if len(rings) > 2 and all(len(ring) == 2 for ring in rings):
        raise Refusal(f"{place(0)} has a polygon written as [x, y] pairs. COCO's is [[x1, y1, x2, y2 …]].")
    points = np.fromiter(chain.from_iterable(rings), float, numbers).reshape(-1, 2)
    check_numbers(points, place)
    return points
