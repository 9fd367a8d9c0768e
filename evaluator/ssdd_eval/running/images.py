"""An image's pixels, and how they are fitted into a model's input."""

import io
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..arrays import Ints
from ..errors import DatasetError

type Pixels = NDArray[np.uint8]  # [height, width] if grey, or [height, width, 3] as RGB
type Size = tuple[int, int]  # height and width

WEIGHT_ONE = 2048  # OpenCV weighs neighbouring bytes in steps of 1/2048


def decode_image(data: bytes, name: str) -> Pixels:
    from PIL import Image  # slow to import

    try:
        with Image.open(io.BytesIO(data)) as image:
            if image.mode.startswith(("I", "F")):
                raise DatasetError(f"The image {name} has more than 8 bits a pixel. Scale it to 0–255.")
            pixels = np.asarray(image if image.mode in ("L", "RGB") else image.convert("RGB"))
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise DatasetError(f"The image {name} cannot be decoded.") from error
    # Most radar images are grey ones stored in colour. One channel is a third of the work from here on.
    if pixels.ndim == 3 and all(np.array_equal(pixels[..., 0], pixels[..., other]) for other in (1, 2)):
        return np.ascontiguousarray(pixels[..., 0])
    return pixels


def as_planes(pixels: Pixels, channels: int) -> Pixels:
    """As [channel, y, x]. A grey image has one plane, however many channels the model takes."""
    from PIL import Image

    if pixels.ndim == 3 and channels == 1:
        pixels = np.asarray(Image.fromarray(pixels).convert("L"))
    return pixels[None] if pixels.ndim == 2 else pixels.transpose(2, 0, 1)


@dataclass(frozen=True)
class Letterbox:
    """An image, scaled to `inner` and centred in an input of the size `outer`."""

    image: Size
    inner: Size
    outer: Size

    @classmethod
    def fitting(cls, image: Size, room: Size, stride: int | None = None) -> Letterbox:
        """With a stride, the padding ends at the next multiple of it."""
        scale = min(room[0] / image[0], room[1] / image[1])
        height, width = (max(round(side * scale), 1) for side in image)
        if stride:
            room = height + (room[0] - height) % stride, width + (room[1] - width) % stride
        return cls(image, (height, width), room)

    @property
    def corner(self) -> Size:
        """The padding above the image, and to its left."""
        return (self.outer[0] - self.inner[0]) // 2, (self.outer[1] - self.inner[1]) // 2

    @property
    def changes_nothing(self) -> bool:
        return self.image == self.inner == self.outer

    def fill(self, planes: Pixels, padding: int) -> Pixels:
        if self.changes_nothing:
            return planes
        (top, left), (height, width) = self.corner, self.inner
        filled = np.full((len(planes), *self.outer), padding, np.uint8)
        for plane, target in zip(planes, filled, strict=True):
            target[top : top + height, left : left + width] = resize(plane, self.inner)
        return filled

    def boxes_in_image(self, boxes: np.ndarray) -> np.ndarray:
        """Rows of two corners, which are kept inside the image; of centre, size and angle; or of four."""
        (top, left), numbers = self.corner, boxes.shape[1]
        x, y = self.inner[1] / self.image[1], self.inner[0] / self.image[0]
        if numbers == 5:
            return (boxes - (left, top, 0, 0, 0)) / (x, y, x, y, 1)
        boxes = (boxes - (left, top) * (numbers // 2)) / ((x, y) * (numbers // 2))
        return boxes.clip(0, self.image[::-1] * 2) if numbers == 4 else boxes


def resize(plane: Pixels, size: Size) -> Pixels:
    """Bilinear, without smoothing, and rounded as by OpenCV, which most detectors are trained with."""
    if plane.shape == size:
        return plane
    # Whole rows are much quicker to pick than columns, so the columns are picked while they are rows.
    columns = np.ascontiguousarray(plane.T)
    low, high, share = neighbours(len(columns), size[1])
    weight = np.rint(share * WEIGHT_ONE).astype(np.int32)[:, None]
    wide = columns[low] * (WEIGHT_ONE - weight)
    wide += columns[high] * weight
    wide >>= 4
    rows = np.ascontiguousarray(wide.astype(np.int16).T)

    low, high, share = neighbours(len(rows), size[0])
    weight = np.rint(share * WEIGHT_ONE).astype(np.int32)[:, None]
    upper, lower = rows[low] * (WEIGHT_ONE - weight), rows[high] * weight
    upper >>= 16
    lower >>= 16
    upper += lower
    upper += 2
    upper >>= 2
    return upper.astype(np.uint8)


def neighbours(length: int, new_length: int) -> tuple[Ints, Ints, NDArray[np.float32]]:
    """For each new pixel, the two old ones that its centre lies between, and the share of the second."""
    centres = ((np.arange(new_length) + 0.5) * (length / new_length) - 0.5).astype(np.float32)
    low = np.floor(centres)
    index = low.astype(np.int64)
    return np.maximum(index, 0), np.minimum(index + 1, length - 1), centres - low
