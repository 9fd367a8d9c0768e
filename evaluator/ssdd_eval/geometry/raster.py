"""From polygons and pixels to COCO's compressed run lengths."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco_mask

from ..arrays import Floats

Rings = Sequence[Sequence[float] | Floats]
MERGED_AT_ONCE = 16  # one merge of many rings takes quadratic time


def compress(runs: Sequence[int], width: int, height: int) -> bytes:
    return coco_mask.frPyObjects({"size": [height, width], "counts": runs}, height, width)["counts"]


def encode_pixels(columns: NDArray[np.bool_], width: int, left: int = 0) -> bytes:
    """A mask given as [x, y], whole columns from `left` on, in an image of that `width`."""
    height = columns.shape[1]
    # np.diff would take twice as long for a small ship.
    pixels = np.zeros(columns.size + 2, bool)
    pixels[1:-1].reshape(columns.shape)[:] = columns
    [changes] = (pixels[1:] != pixels[:-1]).nonzero()
    edges = np.concatenate([[0], changes + left * height, [width * height]])
    runs = (edges[1:] - edges[:-1]).tolist()
    return compress(runs if runs[-1] else runs[:-1], width, height)


def fill_coco(rings: Rings, width: int, height: int) -> bytes:
    """Polygons that run along pixel edges, by COCO's rasteriser."""
    solid = [ring for ring in rings if len(ring) >= 6]  # pycocotools takes four numbers for a box
    if not solid:
        return compress([width * height], width, height)
    parts = coco_mask.frPyObjects(solid, height, width)
    while len(parts) > 1:
        starts = range(0, len(parts), MERGED_AT_ONCE)
        parts = [coco_mask.merge(parts[start : start + MERGED_AT_ONCE]) for start in starts]
    return parts[0]["counts"]


def fill_with_edge(ring: Floats, width: int, height: int) -> bytes:
    """An outline that runs through the centres of a mask's edge pixels, as OpenCV traces them."""
    from PIL import Image, ImageDraw  # slow to import, and only YOLO polygons need it

    points = np.rint(ring).astype(np.int64).reshape(-1, 2)
    corner = points.min(axis=0, initial=width + height).clip(0)
    stop = np.minimum(points.max(axis=0, initial=-1) + 1, (width, height))
    if (stop <= corner).any():
        return compress([width * height], width, height)
    patch = Image.new("1", tuple((stop - corner).tolist()))
    path = (np.concatenate([points, points[:1]]) - corner).ravel().tolist()
    pen = ImageDraw.Draw(patch)
    pen.polygon(path, fill=1)
    pen.line(path, fill=1)
    columns = np.zeros((patch.width, height), dtype=bool)
    columns[:, corner[1] : stop[1]] = np.asarray(patch).T != 0
    return encode_pixels(columns, width, left=int(corner[0]))
