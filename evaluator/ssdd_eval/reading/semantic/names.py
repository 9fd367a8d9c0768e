"""Ties each mask to its test image."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from ...datasets.model import Dataset
from ...datasets.names import IMAGE_SUFFIX
from ...errors import Refusal
from ..image_index import ImageIndex, name_spellings
from ..images import find_images

# A word such as "mask", "pred" or "unet2". A number is never dropped: it may be a tile's or an image's.
LEADING_WORD = re.compile(r"[A-Za-z][A-Za-z0-9]*[-_. ]+|[A-Za-z]+(?=[0-9])")
TRAILING_WORD = re.compile(r"[-_. ]+[A-Za-z][A-Za-z0-9]*$|(?<=[0-9])[A-Za-z]+$")
MOST_WORDS = 4  # at each end
# The file that an array becomes, if it was given under an image's id and not its name.
NAMED_BY_ID = re.compile(r"image_id=(-?[0-9]{1,18})\.png")


def file_name(key: int | str) -> str:
    """For which `images_of` finds the same image as for the key."""
    return f"image_id={key}.png" if isinstance(key, int) else f"{name_spellings(key)[1]}.png"


def images_of(names: Sequence[str], where: Sequence[str], dataset: Dataset) -> list[int]:
    """Each file's image. Past the last test image come the withdrawn ones."""
    index = ImageIndex.of_test_split(dataset)
    training_names = cache(lambda: set(dataset.train.names))  # slow to load, and plain names need none

    def is_image(name: str) -> bool:
        """A training image's name counts too, so that it is refused as one and not shortened further."""
        return index.by_name(name) is not None or name in training_names()

    keys = [_image_key(name, is_image) for name in names]
    images = find_images(keys, lambda at: where[at], dataset).tolist()
    first: dict[int, int] = {}
    for at, image in enumerate(images):
        if first.setdefault(image, at) != at:
            raise Refusal(
                f"{where[first[image]]} and {_lower_first(where[at])} are both for the image "
                f"{index.names[image]}. Keep one mask for each image: the model's, with all of its ships."
            )
    return images


def _image_key(path: str, is_image: Callable[[str], bool]) -> int | str:
    """The image's id or name, as the file's name holds it."""
    if by_id := NAMED_BY_ID.fullmatch(path):
        return int(by_id[1])
    return next(filter(is_image, _shorter_names(path)), path)


def _shorter_names(path: str) -> Iterator[str]:
    """The file's name, then that name with ever more words taken off its ends, then its folder's."""
    yield path
    stem = name_spellings(path)[1]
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
