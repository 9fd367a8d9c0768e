"""Images as the detectors see them: one grey channel of bytes."""

import io
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ssdd_eval import Dataset, SSDDError

Grey = NDArray[np.uint8]

SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp")
MOST_PIXELS = 6000 * 6000


class Picture(NamedTuple):
    name: str  # of its file
    id: int | str  # in prediction files
    pixels: Grey


class ImageFile(NamedTuple):
    name: str
    id: int | str
    read: Callable[[], bytes]
    path: Path | None = None  # a dataset's images have none

    def picture(self) -> Picture:
        try:
            data = self.read()
        except OSError as error:
            raise SSDDError(f"{self.name} cannot be read: {error.strerror}.") from error
        return Picture(self.name, self.id, decode(data, self.name))


def decode(data: bytes, name: str) -> Grey:
    too_large = SSDDError(f"{name} has more than {MOST_PIXELS:,} pixels. Save it as a TIFF.")
    try:
        with Image.open(io.BytesIO(data)) as image:
            if image.width * image.height > MOST_PIXELS:
                raise too_large
            if image.mode.startswith(("I", "F")):
                raise SSDDError(
                    f"{name} has more than 8 bits a pixel. Scale it to 0–255, as SSDD's images are."
                )
            return np.array(image.convert("L"))
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, SyntaxError, ValueError) as error:  # Pillow raises all three for damaged files
        raise SSDDError(f"{name} cannot be read as an image.") from error


def files_of_test_split(dataset: Dataset) -> list[ImageFile]:
    return [
        ImageFile(dataset.image_file_name(name), number, partial(dataset.read_image, name))
        for name, number in zip(dataset.test.names, dataset.test.ids.tolist(), strict=True)
    ]


def images_of_test_split(dataset: Dataset) -> Iterator[Picture]:
    return (file.picture() for file in files_of_test_split(dataset))


def files_at(path: Path, skipping: Path) -> list[ImageFile]:
    """One image, or those in a folder and the folders within."""
    if path.is_file():
        files = {path.name: path}
    else:
        files = {
            file.relative_to(path).as_posix(): file
            for file in sorted(path.rglob("[!.]*"))
            if file.suffix.lower() in SUFFIXES
            and file.is_file()
            and skipping.resolve() not in file.resolve().parents
        }
    if not files:
        raise SSDDError(f"{path} holds no image ({', '.join(SUFFIXES)}).")
    return [ImageFile(name, name, file.read_bytes, file) for name, file in files.items()]
