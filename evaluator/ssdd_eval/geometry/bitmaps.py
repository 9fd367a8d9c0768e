"""The ship pixels of a whole image."""

import io
from dataclasses import dataclass

import numpy as np
from zlib_ng import zlib_ng

from ..arrays import Bools, Ints, ranges
from .masks import Masks
from .rle import run_lengths


@dataclass(frozen=True)
class Bitmap:
    """One bit a pixel, row by row, compressed. Unlike run lengths, it stays small for a mask of noise."""

    width: int
    height: int
    area: int
    compressed: bytes

    @classmethod
    def from_pixels(cls, pixels: Bools) -> Bitmap:
        height, width = pixels.shape
        packed = np.packbits(pixels, axis=1).tobytes()
        return cls(width, height, int(np.count_nonzero(pixels)), zlib_ng.compress(packed, 1))

    @classmethod
    def empty(cls, width: int, height: int) -> Bitmap:
        return cls.from_pixels(np.zeros((height, width), bool))

    def pixels(self, step: int = 1, window: tuple[int, int, int, int] | None = None) -> Bools:
        """As [y, x]. With a step, or a window of left, top, right and bottom, other rows stay packed."""
        left, top, right, bottom = window or (0, 0, self.width, self.height)
        rows = np.unpackbits(self._packed()[top:bottom:step], axis=1, count=self.width)
        return np.ascontiguousarray(rows[:, left:right:step]).view(bool)

    def shared_area(self, other: Bitmap) -> int:
        both = self._packed() & other._packed()
        return int(np.count_nonzero(np.unpackbits(both[both > 0])))

    def to_bytes(self) -> bytes:
        """Equal for equal pixels, which `compressed` is not from one version of zlib to the next."""
        if not self.area:
            return b""
        packed = self._packed()
        rows = np.flatnonzero(packed.any(axis=1))
        return rows.astype("<i8").tobytes() + packed[rows].tobytes()

    def to_png(self) -> bytes:
        """White ships on black, in one bit a pixel."""
        from PIL import Image  # slow to import

        file = io.BytesIO()
        Image.frombytes("1", (self.width, self.height), self._packed().tobytes()).save(file, "PNG")
        return file.getvalue()

    def _packed(self) -> np.ndarray:
        return np.frombuffer(zlib_ng.decompress(self.compressed), np.uint8).reshape(self.height, -1)


def unite(masks: Masks, image: Ints, size: Ints) -> list[Bitmap]:
    """The union of each image's masks. `image` has each mask's row in `size`, a table of width and height."""
    by_image: list[list[bytes]] = [[] for _ in size]
    for index, counts in zip(image.tolist(), masks.counts, strict=True):
        by_image[index].append(counts)
    return [_union(counts, *sides) for counts, sides in zip(by_image, size.tolist(), strict=True)]


def _union(masks: list[bytes], width: int, height: int) -> Bitmap:
    # pycocotools' merge is not used: it overruns its buffer on a mask with many runs of length 0.
    pixels = np.zeros((height, width), bool)
    if masks:
        run_ends = [np.cumsum(run_lengths(counts)) for counts in masks]
        starts = np.sort(np.concatenate([ends[:-1:2] for ends in run_ends]))
        stops = np.sort(np.concatenate([ends[1::2] for ends in run_ends]))
        # Each run starts no earlier than the one before stops, so that no pixel is set twice.
        starts[1:] = np.maximum(starts[1:], stops[:-1])
        x, y = np.divmod(ranges(starts, stops - starts), height)
        pixels[y, x] = True
    return Bitmap.from_pixels(pixels)
