"""What the formats share that have one label file for each image."""

import io
import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ..errors import DatasetError
from .coco import Annotation
from .files import Files
from .names import decoded

Size = tuple[int, int]  # width and height
SizeOfImage = Callable[[], Size]
IMAGE_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP")


class LabelFile(NamedTuple):
    size: Size
    ships: list[Annotation]
    difficult: int = 0  # how many of them are marked so


Parser = Callable[[bytes, str, SizeOfImage], LabelFile]  # from a file's content, and where it is


def lines_of(data: bytes, where: str) -> Iterator[tuple[str, list[str]]]:
    """Where each line is, and its words. Empty lines are left out."""
    for number, line in enumerate(decoded(data).splitlines(), start=1):
        if words := line.replace(",", " ").split():
            yield f"{where}, line {number}", words


def numbers_of(words: Sequence[str], where: str) -> list[float]:
    numbers = []
    for word in words:
        try:
            numbers.append(float(word))
        except ValueError:
            numbers.append(math.nan)
        if not math.isfinite(numbers[-1]):
            raise DatasetError(f"{where}: {word[:40]!r} is not a number.")
    return numbers


def image_size(files: Files, path: str | None, label_file: str) -> Size:
    """From the image's header."""
    from PIL import Image  # slow to import, and other layouts state their sizes

    if path is None:
        raise DatasetError(f"{label_file} does not state the size of its image, and the image is missing.")
    data = files.read(path)
    try:
        with warnings.catch_warnings(action="ignore"):
            return Image.open(io.BytesIO(data), formats=IMAGE_FORMATS).size
    except Image.DecompressionBombError:
        raise DatasetError(
            f"{files.where(path)} is too large to open. Cut it into tiles, or give VOC or COCO labels."
        ) from None
    except OSError, ValueError:
        raise DatasetError(f"{files.where(path)} is not an image whose size can be read.") from None
