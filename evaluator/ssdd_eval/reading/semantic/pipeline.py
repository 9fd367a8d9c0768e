"""The steps from an upload, or from a network's outputs, to the ship pixels of each test image."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple, TypeGuard, cast

import numpy as np

from ...arrays import Bools
from ...datasets.model import Dataset
from ...errors import Refusal
from ...geometry.bitmaps import Bitmap, unite
from ...geometry.masks import Masks
from ...options import option
from ...predictions import Reading
from ...protocol import MAX_PER_IMAGE
from ...scoring.pixel_report import ShipPixels, count_pixels
from .. import sources
from ..archives import Member, is_pickle, unpack, zip_files
from ..formats import png_masks
from ..image_index import ImageIndex
from ..limits import max_members
from ..memory import is_pixel_maps
from ..pipeline import read_detections
from ..sources import File, Source
from ..wording import a_few, quote
from . import arrays, checks
from .names import file_name, images_of
from .png import SAVE_AS, WHITES, Colour, PngMask

PNG_FORMAT = "png-masks"  # stored with each submission: never change it
DEFAULT_THRESHOLD = 0.5


class Found(NamedTuple):
    """What a source holds, before it is held against the labels."""

    bitmaps: list[Bitmap]
    reading: Reading
    warnings: list[str]
    all_withdrawn: bool = False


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
    cut = _threshold(reading.threshold if reading else threshold)
    if _is_arrays(source):
        found = _read_arrays(source, dataset, cut)
    elif sources.is_in_memory(source):
        found = _read_instances(source, dataset, id_map, cut, reading)
    else:
        found = _read_file(sources.to_file(source), dataset, id_map, cut, reading)

    counts = count_pixels(found.bitmaps, dataset.test)
    warnings = found.warnings
    if found.reading.format == PNG_FORMAT:  # instance masks were judged by their own reader
        warnings = warnings + checks.cautions(counts, dataset.test)
        if reading is None and found.all_withdrawn:
            raise Refusal("All of the masks are for images that were withdrawn from the test split.")
        if reading is None:
            checks.check_not_inverted(counts, dataset.test)
    return ShipPixels(
        task, dataset.label_hash("segm"), found.bitmaps, counts, reading or found.reading, warnings
    )


def to_file(source: Source, threshold: float | None = None) -> bytes:
    """Arrays of pixels are cut at the threshold, and become a zip of PNG files."""
    if not _is_arrays(source):
        return sources.to_file(source)
    cut = _threshold(threshold)
    return zip_masks(
        (key, Bitmap.from_pixels(arrays.ship_pixels(output, _array_place(key), cut)))
        for key, output in source.items()
    )


def zip_masks(masks: Iterable[tuple[Any, Bitmap]]) -> bytes:
    """Each mask comes with its image's name or id."""
    files: dict[str, bytes] = {}
    for key, bitmap in masks:
        name = _array_file_name(key)
        if name in files:
            raise Refusal(f"{_array_place(key)} is the second for its image. Keep one mask for each image.")
        files[name] = bitmap.to_png()
    return sources.to_file(zip_files(files.items()))


def _threshold(stated: float | None) -> float:
    return DEFAULT_THRESHOLD if stated is None else stated


def _is_arrays(source: Source) -> TypeGuard[Mapping[Any, Any]]:
    first = source[0] if isinstance(source, list | tuple) and source else source
    if hasattr(first, "shape"):
        raise Refusal("The arrays have no image names. Give a mapping, such as dict(zip(names, masks)).")
    return is_pixel_maps(source)


def _read_file(
    data: bytes, dataset: Dataset, id_map: File | None, threshold: float, reading: Reading | None
) -> Found:
    index = ImageIndex.of_test_split(dataset)
    if (reading is None or reading.format == PNG_FORMAT) and (pngs := png_masks(data, index)):
        return _read_pngs(pngs, dataset)
    try:
        return _read_instances(data, dataset, id_map, threshold, reading)
    except Refusal:
        # Pictures in other formats are set aside unseen, so they leave nothing.
        if all(map(is_pickle, unpack(data, max_members(len(index.names))))):
            raise Refusal(
                "No PNG masks were found. JPEG, BMP, TIFF, NumPy and pickle files are not read: save each "
                "image's mask as a PNG file, or give instance masks as COCO results JSON."
            ) from None
        raise


def _read_pngs(members: list[Member], dataset: Dataset) -> Found:
    if not members[0].name:
        raise Refusal("This is one PNG file. Give a folder or a zip of them, each named after its image.")
    places = [f"The file {quote(member.name)}" for member in members]
    first_with_colour: dict[Colour, str] = {}

    def pixels_of(at: int, size: Sequence[int]) -> Bools:
        png = PngMask(members[at].data, places[at])
        checks.check_size((png.width, png.height), size, places[at])
        pixels, colour = png.ship_pixels()
        if colour:
            first_with_colour.setdefault(WHITES[1] if colour in WHITES else colour, members[at].name)
        if len(first_with_colour) > 1:
            uses = " and ".join(f"{colour} in {quote(name)}" for colour, name in first_with_colour.items())
            raise Refusal(f"The masks have several colours, as if for several classes: {uses}. {SAVE_AS}.")
        return pixels

    return _gather([member.name for member in members], places, pixels_of, dataset, "PNG masks")


def _read_arrays(outputs: Mapping[Any, Any], dataset: Dataset, threshold: float) -> Found:
    keys = list(outputs)
    places = [_array_place(key) for key in keys]

    def pixels_of(at: int, size: Sequence[int]) -> Bools:
        pixels = arrays.ship_pixels(outputs[keys[at]], places[at], threshold)
        checks.check_size(pixels.shape[::-1], size, places[at])
        return pixels

    title = f"Arrays (probabilities are cut at {threshold:g})"
    return _gather([_array_file_name(key) for key in keys], places, pixels_of, dataset, title)


def _array_file_name(key: Any) -> str:
    if hasattr(key, "item"):  # a data loader's ids are tensors
        key = key.item()
    if isinstance(key, bytes):
        key = key.decode(errors="replace")
    return file_name(int(key) if isinstance(key, Integral) else str(key))


def _array_place(key: Any) -> str:
    return f"The mask for {quote(key)}"


def _gather(
    names: list[str],
    places: list[str],
    pixels_of: Callable[[int, Sequence[int]], Bools],
    dataset: Dataset,
    title: str,
) -> Found:
    """`pixels_of` gives the mask at a position in `names`, given its image's width and height.

    Every name is checked first, and one mask at a time is held whole, so the test images bound the cost.
    """
    sizes = dataset.test.size.tolist()
    given, withdrawn = {}, []
    for at, image in enumerate(images_of(names, places, dataset)):
        if image < len(sizes):
            given[image] = Bitmap.from_pixels(pixels_of(at, sizes[image]))
        else:
            withdrawn.append(names[at])
    warnings = checks.missing_images(given, dataset)
    if withdrawn:
        which = a_few(withdrawn)
        warnings.append(
            f"Masks of images withdrawn from the test split ({which}) were dropped: {len(withdrawn):,}."
        )
    bitmaps = [given.get(image) or Bitmap.empty(*size) for image, size in enumerate(sizes)]
    images = "1 image" if len(names) == 1 else f"{len(names):,} images"
    return Found(bitmaps, Reading(PNG_FORMAT, None, f"{title}: {images}"), warnings, all_withdrawn=not given)


def _read_instances(
    source: Source, dataset: Dataset, id_map: File | None, threshold: float, reading: Reading | None
) -> Found:
    """The masks that count for instance segmentation, from the threshold up, as one mask an image."""
    detections = read_detections(source, dataset, "segm", id_map=id_map, reading=reading)
    kept = np.flatnonzero(detections.score >= threshold)
    masks, image = cast(Masks, detections.shapes.take(kept)), detections.image[kept]
    warnings = list(detections.warnings)
    if len(detections) and not len(kept):
        warnings.append(
            f"No mask has a score of {threshold:g} or more: the best is {detections.score[0]:.3g}. "
            f"Give a lower {option('threshold')}."
        )
    if full := np.count_nonzero(np.bincount(image) >= MAX_PER_IMAGE):
        warnings.append(
            f"Only the best {MAX_PER_IMAGE} masks of an image are joined, and {full:,} images reach that "
            "limit. PNG masks have no such limit."
        )
    description = f"{detections.reading.description}; joined at a score threshold of {threshold:g}"
    read_as = replace(detections.reading, description=description, threshold=threshold)
    return Found(unite(masks, image, dataset.test.size), read_as, warnings)
