"""Ties the names and ids in a file to the test images."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..datasets.model import Dataset, Split
from ..errors import Refusal
from .rows import ImageKey, ListedImage, Rows
from .wording import a_few, quote

EXTENSION = r"(?:jpe?g|png|bmp|tiff?|webp)"
DECORATION = re.compile(rf"(?:_{EXTENSION}\.rf\.[0-9a-z]+)?(?:\.{EXTENSION})?$")
LONGEST_NAME = 255
GIVE_MAP = "Add the COCO annotation file that you tested with, which maps its ids to file names (--id-map)."


class ImageIndex:
    """Finds an image of a split by any usual spelling of its name or id."""

    def __init__(self, split: Split) -> None:
        self._by_name = {name.lower(): index for index, name in enumerate(split.names)}
        self._by_id: dict[ImageKey, int] = {id_: index for index, id_ in enumerate(split.ids.tolist())}

    def find(self, key: ImageKey) -> int | None:
        if not isinstance(key, str):
            return self._by_id.get(key)
        name = key[-LONGEST_NAME:].strip().lower().replace("\\", "/").rpartition("/")[2]
        if name not in self._by_name:
            name = DECORATION.sub("", name, count=1)
        if name in self._by_name:
            return self._by_name[name]
        return self._by_id.get(int(name)) if name.isascii() and name.isdigit() else None


class Located(NamedTuple):
    image: Ints  # for each row
    scale: Floats | None  # for each test image, the factors that take the file's x and y to its pixels


def locate(rows: Rows, dataset: Dataset, index: ImageIndex, listed: Sequence[ListedImage]) -> Located:
    """`listed` is the id map or the file's own list of images, and may be empty."""
    named = _names_by_id(listed)
    keys = dict.fromkeys(rows.image)
    if None in keys:
        raise Refusal(f"{rows.place(rows.image.index(None))} has no image_id or file_name.")
    if named and (unlisted := [key for key in keys if isinstance(key, int) and str(key) not in named]):
        raise Refusal(
            f"The image ids {a_few(unlisted)} are not among the images of the annotation file. "
            "Give the one that the predictions were made with (--id-map)."
        )
    names = {key: named.get(str(key), key) for key in keys}
    found = {key: index.find(name) for key, name in names.items()}
    if unknown := [key for key, image in found.items() if image is None]:
        place = rows.place(rows.image.index(unknown[0]))
        raise _outside_split(place, [names[key] for key in unknown], list(names.values()), dataset)
    image = np.fromiter(map(found.__getitem__, rows.image), np.int64, len(rows.image))
    if rows.normalised:
        return Located(image, dataset.test.size.astype(float))
    return Located(image, _scale_back(listed, dataset.test.size, index))


def _names_by_id(listed: Sequence[ListedImage]) -> dict[str, ImageKey]:
    named: dict[str, ImageKey] = {}
    for entry in listed:
        name = entry.file_name or entry.id
        if named.setdefault(str(entry.id), name) != name:
            raise Refusal(f"The annotation file gives the id {quote(entry.id)} to two images.")
    return named


def _scale_back(listed: Sequence[ListedImage], size: Ints, index: ImageIndex) -> Floats | None:
    stated = size.astype(float)
    for entry in listed:
        image = index.find(entry.file_name or entry.id)
        if image is not None and entry.width and entry.height:
            if not (1 <= entry.width < np.inf and 1 <= entry.height < np.inf):
                raise Refusal(f"The annotation file gives the image {quote(entry.id)} an impossible size.")
            stated[image] = entry.width, entry.height
    return None if (stated == size).all() else size / stated


def _outside_split(place: str, unknown: list[ImageKey], every: list[ImageKey], dataset: Dataset) -> Refusal:
    numbers = [int(key) for key in map(str, every) if re.fullmatch(r"0|[1-9][0-9]{0,8}", key)]
    training = ImageIndex(dataset.train)
    # A count from 0 or 1 has few gaps, and stops at about the number of test images.
    counted = len(numbers) == len(every) > 1 and max(numbers) <= min(
        len(dataset.test.names), 2 * len(numbers)
    )
    if counted:
        hint = f"The ids run from {min(numbers)} to {max(numbers)}, so they look sequential. {GIVE_MAP}"
    elif all(training.find(key) is not None for key in unknown):
        hint = (
            "They are training images, so this looks like another split. Predict on the official test split."
        )
        hint += f" If the ids are your own numbering instead: {GIVE_MAP}" if numbers else ""
    else:
        hint = (
            f"Test images are named like {quote(dataset.test.names[0])}. If yours were renumbered: {GIVE_MAP}"
        )
    return Refusal(
        f"{place} names an image outside the test split, as do {len(unknown):,} of the file's {len(every):,} "
        f"image names in all: {a_few(unknown)}. {hint}"
    )
