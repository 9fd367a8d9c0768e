"""Checks each mask that counts, and brings it to compressed run lengths."""

import numpy as np

from ..arrays import Floats, Ints
from ..errors import Refusal
from ..geometry import Masks
from ..geometry.raster import compress
from ..geometry.rle import BrokenRuns
from .polygons import Polygons
from .rows import MaskParser, Rle, Rows


def read_masks(
    rows: Rows, parse: MaskParser, kept: Ints, size: Ints, scale: Floats | None
) -> tuple[Masks, Floats | None]:
    """The masks of the `kept` rows and, if all are polygons, their bounds before clipping to the image."""
    counts, polygons, outlined, bounds = [b""] * len(kept), Polygons(rows), [], None
    in_file, sizes = kept.tolist(), zip(size[:, 1].tolist(), size[:, 0].tolist(), strict=True)
    for at, (mask, image_size) in enumerate(zip(parse(in_file), sizes, strict=True)):
        if not isinstance(mask, Rle):
            polygons.add(in_file[at], mask)
            outlined.append(at)
        elif mask.size != image_size:
            raise Refusal(
                f"{rows.place(in_file[at])} has an RLE of size {list(mask.size)}, but its image's height and "
                f"width are {list(image_size)}. Resize masks to the original image before encoding them."
            )
        elif isinstance(mask.counts, str):
            counts[at] = mask.counts.encode()
        elif min(mask.counts, default=0) >= 0 and sum(mask.counts) == mask.size[0] * mask.size[1]:
            counts[at] = compress(mask.counts, mask.size[1], mask.size[0])
        else:
            raise _broken(rows.place(in_file[at]), "do not add up to the image's pixels")
    if outlined:
        own = np.array(outlined)
        bounds = polygons.to_pixels(size[own], None if scale is None else scale[own])
        for at, filled in zip(outlined, polygons.fill(size[own]), strict=True):
            counts[at] = filled
    try:
        return Masks.from_counts(counts, size), bounds if len(outlined) == len(kept) else None
    except BrokenRuns as broken:
        place = rows.place(in_file[broken.mask])
        if counts[broken.mask].startswith((b"b'", b'b"')):
            raise Refusal(
                f"{place} has RLE counts written as b'…'. Save counts.decode(), not str(counts)."
            ) from None
        raise _broken(place, str(broken)) from None


def _broken(place: str, reason: str) -> Refusal:
    return Refusal(f"{place} has RLE counts that {reason}. Encode the mask with pycocotools.mask.encode.")
