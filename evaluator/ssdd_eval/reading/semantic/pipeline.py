"""Chooses the reader for an upload, or for a network's outputs in memory."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeGuard

from ...datasets.model import Dataset
from ...errors import Refusal
from ...geometry.bitmaps import Bitmap
from ...predictions import Reading
from ...scoring.pixel_report import ShipPixels
from .. import sources
from ..archives import is_pickle, unpack, zip_files
from ..formats import png_masks
from ..image_index import ImageIndex
from ..limits import max_members
from ..memory import is_pixel_maps
from ..sources import File, Source
from . import arrays, names
from .reader import PNG_FORMAT, MaskReader

DEFAULT_THRESHOLD = 0.5


def read_ship_pixels(
    source: Source,
    dataset: Dataset,
    task: str,
    *,
    id_map: File | None = None,
    threshold: float | None = None,
    reading: Reading | None = None,
) -> ShipPixels:
    """Reads and checks the masks, or raises `Refusal` with the cause, the file and the fix.

    With the `reading` of an earlier call, the file is read that way again and is not judged again.
    """
    reader = MaskReader(
        dataset, task, id_map, _or_default(reading.threshold if reading else threshold), reading
    )
    if _is_arrays(source):
        return reader.read_arrays(source)
    if sources.is_in_memory(source):
        return reader.read_instances(source)

    data, index = sources.to_file(source), ImageIndex.of_test_split(dataset)
    if (reading is None or reading.format == PNG_FORMAT) and (pngs := png_masks(data, index)):
        return reader.read_pngs(pngs)
    try:
        return reader.read_instances(data)
    except Refusal:
        # Pictures in other formats are set aside unseen, so they leave nothing.
        if all(map(is_pickle, unpack(data, max_members(len(index.names))))):
            raise Refusal(
                "No PNG masks were found. JPEG, BMP, TIFF, NumPy and pickle files are not read: save each "
                "image's mask as a PNG file, or give instance masks as COCO results JSON."
            ) from None
        raise


def to_file(source: Source, threshold: float | None = None) -> bytes:
    """Arrays of pixels are cut at the threshold, and become a zip of PNG files."""
    if not _is_arrays(source):
        return sources.to_file(source, "segm")
    cut = _or_default(threshold)
    return zip_masks(
        (key, Bitmap.from_pixels(arrays.ship_pixels(output, names.mask_for(key), cut)))
        for key, output in source.items()
    )


def zip_masks(masks: Iterable[tuple[Any, Bitmap]]) -> bytes:
    """Each mask comes with its image's name or id."""
    files: dict[str, bytes] = {}
    for key, bitmap in masks:
        name = names.file_name(key)
        if name in files:
            raise Refusal(f"{names.mask_for(key)} is the second for its image. {names.ONE_EACH}")
        files[name] = bitmap.to_png()
    return sources.to_file(zip_files(files.items()))


def _or_default(threshold: float | None) -> float:
    return DEFAULT_THRESHOLD if threshold is None else threshold


def _is_arrays(source: Source) -> TypeGuard[Mapping[Any, Any]]:
    first = source[0] if isinstance(source, list | tuple) and source else source
    if hasattr(first, "shape") and not hasattr(first, "columns"):
        raise Refusal("The arrays have no image names. Give a mapping, such as dict(zip(names, masks)).")
    return is_pixel_maps(source)
