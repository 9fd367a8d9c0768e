"""Ties each mask to its test image."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

from ...datasets.model import Dataset
from ...datasets.names import IMAGE_SUFFIX
from ...errors import Refusal
from ..image_index import ImageIndex, name_spellings
from ..images import find_images
from ..sources import File
from ..wording import quote

# A word such as "mask", "pred" or "unet2". A number is never dropped: it may be a tile's or an image's.
LEADING_WORD = re.compile(r"[A-Za-z][A-Za-z0-9]*[-_. ]+|[A-Za-z]+(?=[0-9])")
TRAILING_WORD = re.compile(r"[-_. ]+[A-Za-z][A-Za-z0-9]*$|(?<=[0-9])[A-Za-z]+$")
MOST_WORDS = 4  # at each end
# The file that an array becomes, if it was given under an image's id and not its name.
NAMED_BY_ID = re.compile(r"image_id=(-?[0-9]{1,18})\.png")
ONE_EACH = "Keep one mask for each image: the model's, with all of its ships."


def file_name(key: Any) -> str:
    """For the array that a mapping has under this image name or id."""
    if hasattr(key, "item"):  # a data loader's ids are tensors
        key = key.item()
    if isinstance(key, int):
        return f"image_id={key}.png"
    path = key.decode(errors="replace") if isinstance(key, bytes) else str(key)
    return f"{name_spellings(path).stem}.png"


def mask_for(key: Any) -> str:
    """How a message names that array."""
    return f"The mask for {quote(key)}"


def images_of(names: Sequence[str], where: Sequence[str], dataset: Dataset, id_map: File | None) -> list[int]:
    """Each file's image. Past the last test image come the withdrawn ones."""
    index = ImageIndex.of_test_split(dataset)
    training_names = cache(lambda: set(dataset.train.names))  # slow to load, and plain names need none

    def is_image(name: str) -> bool:
        """A training image's name counts too, so that it is refused as one and not shortened further."""
        may_be_id = id_map is not None and name.isdigit()
        return may_be_id or index.by_name(name) is not None or name in training_names()

    keys = [_image_key(name, is_image) for name in names]
    images = find_images(keys, lambda at: where[at], dataset, id_map).tolist()
    first: dict[int, int] = {}
    for at, image in enumerate(images):
        if first.setdefault(image, at) != at:
            raise Refusal(
                f"{where[first[image]]} and {_lower_first(where[at])} are both for the image "
                f"{index.names[image]}. {ONE_EACH}"
            )
    return images


def _image_key(path: str, is_image: Callable[[str], bool]) -> int | str:
    """The image's id or name, as the file's name holds it."""
    if by_id := NAMED_BY_ID.fullmatch(path):
        return int(by_id[1])
    return next(filter(is_image, _shorter_names(path)), path)


def _shorter_names(path: str) -> Iterator[str]:
    """The file's name, then that name with ever more words taken off its ends, then its folder's."""
    whole, stem, _ = name_spellings(path)
    yield from (stem, whole)
    names = {
        IMAGE_SUFFIX.sub("", name)
        for start in _without_words(stem, LEADING_WORD.match)
        for name in _without_words(start, TRAILING_WORD.search)
    }
    yield from sorted(names, key=lambda name: (-len(name), name))
    if not any(map(str.isdigit, stem)):  # such as 000001/mask.png
        yield path.rpartition("/")[0]


def _without_words(name: str, find_word: Callable[[str], re.Match[str] | None]) -> Iterator[str]:
    yield name
    for _ in range(MOST_WORDS):
        if word := find_word(name):
            name = name[: word.start()] + name[word.end() :]
            yield name


def _lower_first(text: str) -> str:
    return text[:1].lower() + text[1:]
