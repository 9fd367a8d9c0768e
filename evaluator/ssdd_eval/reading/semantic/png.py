"""Opens one PNG file within bounds, and finds its ship pixels by their colour."""

import io
import struct
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from PIL import Image, PngImagePlugin
from zlib_ng import zlib_ng

from ...arrays import Bools
from ...errors import Refusal
from ..archives import PNG

HEADER = struct.Struct(">IIBB3x")
GREY, RGB, PALETTE, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6
CHANNELS = {GREY: 1, RGB: 3, PALETTE: 1, GREY_ALPHA: 2, RGBA: 4}
OTHER_FORMATS = {b"\xff\xd8\xff": "JPEG", b"BM": "BMP", b"II*\0": "TIFF", b"MM\0*": "TIFF", b"GIF8": "GIF"}
SPARE_CHUNKS = 100  # besides one for each row, which is the most that an encoder writes of a mask

SAVE_AS = "Save the background as 0 and ships as 255"


class Colour(NamedTuple):
    red: int
    green: int
    blue: int
    alpha: int = 255

    @classmethod
    def grey(cls, level: int) -> "Colour":
        return cls(level, level, level)

    @property
    def is_grey(self) -> bool:
        return self.red == self.green == self.blue

    def __str__(self) -> str:
        name = f"level {self.red}" if self.is_grey else f"RGB {self[:3]}"
        return name if self.alpha == 255 else f"{name} with alpha {self.alpha}"


BLACK = Colour.grey(0)
VIRIDIS_ZERO = Colour(68, 1, 84)  # what matplotlib's imsave makes of 0
# What True becomes, by library and bit depth. They may be mixed in one upload.
WHITES = (Colour.grey(1), Colour.grey(255), Colour.grey(65535))


class PngMask:
    """`where` names the file in messages. Only the header is read until `ship_pixels` is called."""

    def __init__(self, data: bytes, where: str) -> None:
        self.data, self.where = data, where
        if not data.startswith(PNG):
            other = [name for start, name in OTHER_FORMATS.items() if data.startswith(start)]
            kind = f"a {other[0]} file" if other else "not a PNG file" if data else "empty"
            raise Refusal(f"{where} is {kind}. Save the model's mask again, as a PNG.")
        if data[8:16] != b"\0\0\0\x0dIHDR" or len(data) < 33:
            raise self._damaged("it has no header")
        self.width, self.height, self.bits, self.colour_type = HEADER.unpack_from(data, 16)
        if data[8:33] != _chunk(b"IHDR", data[16:29]) or self.colour_type not in CHANNELS or self.bits > 16:
            raise self._damaged("its header is wrong")

    def ship_pixels(self) -> tuple[Bools, Colour | None]:
        """The pixels, and their colour if there are any. The caller has checked the size."""
        if self.bits == 16 and self.colour_type != GREY:  # Pillow keeps only the high byte, so 1 would be 0
            raise Refusal(f"{self.where} has 16 bits for each colour channel. {SAVE_AS}, in 8-bit grey.")
        try:
            image = self._decode()
        except (OSError, SyntaxError, ValueError, zlib_ng.error):  # type: ignore[misc]  # its stub is wrong
            raise self._damaged("its pixels cannot be decoded") from None
        return self._split(image)

    def _decode(self) -> Image.Image:
        """Pillow is given the pixels already inflated, and no other chunk but the palette.

        It would inflate row by row, three times as slowly, and would let some damaged files pass.
        """
        palette, parts = b"", []
        for kind, content in self._chunks():
            if kind == b"PLTE":
                palette = _chunk(kind, content)
            elif kind == b"IDAT":
                parts.append(content)
        if self.colour_type == PALETTE and not palette:
            raise self._damaged("it has no palette")
        rows = self._inflate(b"".join(parts))
        plain = [self.data[:33], palette, _chunk(b"IDAT", zlib_ng.compress(rows, 0)), _chunk(b"IEND", b"")]
        image = PngImagePlugin.PngImageFile(io.BytesIO(b"".join(plain)))
        image.load()
        if image.mode == "P" and not any(image.getpalette() or ()):  # it was never filled in
            return Image.fromarray(np.asarray(image))
        return image

    def _chunks(self) -> Iterator[tuple[bytes, bytes]]:
        at = 33
        for _ in range(self.height + self._inflated_size() // 1024 + SPARE_CHUNKS):
            length, kind = int.from_bytes(self.data[at : at + 4], "big"), self.data[at + 4 : at + 8]
            if at + length + 12 > len(self.data):
                raise self._damaged("it is cut short")
            if kind == b"IEND":
                return
            content = self.data[at + 8 : at + 8 + length]
            if kind in (b"PLTE", b"IDAT") and not self.data.startswith(_chunk(kind, content), at):
                raise self._damaged("a checksum is wrong")
            yield kind, content
            at += length + 12
        raise self._damaged("it has too many chunks")

    def _inflate(self, compressed: bytes) -> bytes:
        size, stream = self._inflated_size(), zlib_ng.decompressobj()
        rows = stream.decompress(compressed, size + 1)
        if len(rows) != size or not stream.eof:
            raise self._damaged("its pixels do not fit its size")
        return rows

    def _inflated_size(self) -> int:
        """Each row has a byte that names its filter. An interlaced image is stored as seven smaller ones."""
        adam7 = (
            (0, 0, 8, 8),
            (4, 0, 8, 8),
            (0, 4, 4, 8),
            (2, 0, 4, 4),
            (0, 2, 2, 4),
            (1, 0, 2, 2),
            (0, 1, 1, 2),
        )
        size = 0
        for left, top, across, down in adam7 if self.data[28] else ((0, 0, 1, 1),):
            columns, rows = len(range(left, self.width, across)), len(range(top, self.height, down))
            if columns:
                size += rows * (1 + (columns * CHANNELS[self.colour_type] * self.bits + 7) // 8)
        return size

    def _split(self, image: Image.Image) -> tuple[Bools, Colour | None]:
        values = _values(image)
        low, high = int(values.min()), int(values.max())
        is_high = values == high
        first, second = _colour(image, low), _colour(image, high)
        has_more = low != high and np.count_nonzero(is_high) + np.count_nonzero(values == low) < values.size
        if image.mode == "P" and (has_more or (low != high and first == second)):
            in_colour = image.convert("RGB")
            if in_colour.getcolors(2):  # the palette lists a colour twice
                return self._split(in_colour)
        if has_more:
            raise self._too_many_colours(image, np.unique(values))

        first_rank, second_rank = _as_background(first), _as_background(second)
        if image.mode == "P" and low == 0:  # MMSegmentation's palettes give class 0 any colour
            first_rank = max(first_rank, 1)
        if low == high:
            return (~is_high, None) if first_rank else (is_high, second)
        if first_rank == second_rank:
            raise Refusal(
                f"{self.where} has {first} and {second}, so it is unclear which is the background. {SAVE_AS}."
            )
        return (is_high, second) if first_rank > second_rank else (~is_high, first)

    def _too_many_colours(self, image: Image.Image, values: np.ndarray) -> Refusal:
        colours = [_colour(image, value) for value in values[:: len(values) // 256 + 1].tolist()]
        if all(colour.is_grey for colour in colours):
            levels = sorted(colour.red for colour in colours)
            if len(set(levels)) > 2:
                return Refusal(f"{self.where} has {unclear_levels(len(values), levels)}")
        return Refusal(
            f"{self.where} has {len(values):,} colours, but a mask has one for ships and one for the "
            f"background. It may have several classes, or be a picture of the mask. {SAVE_AS}."
        )

    def _damaged(self, cause: str) -> Refusal:
        return Refusal(f"{self.where} is damaged: {cause}. Save or copy it again.")


def unclear_levels(count: int, levels: list[int]) -> str:
    """The end of a refusal. `levels` is sorted, and may be a sample."""
    found = f"{count:,} grey levels, from {levels[0]} to {levels[-1]}, so the cut between ship and background"
    if levels[-1] < 2 * count < 128 or count == 3:
        cause = "They look like numbers of classes or of ships. Save mask == ship_class, or mask > 0."
    else:
        cause = (
            "If they are probabilities, cut them at a threshold before saving. If the mask was resized or "
            "was once a JPEG, make it again: resize with nearest-neighbour, and save straight to PNG."
        )
    return f"{found} is unclear. {cause}"


def _values(image: Image.Image) -> np.ndarray:
    """One number for each pixel: its level, its place in the palette, or its four bytes of RGBA."""
    if image.mode in ("L", "P", "I;16"):
        return np.asarray(image)
    if image.mode == "1":
        return np.asarray(image.convert("L"))
    return np.asarray(image.convert("RGBA")).view("<u4")[:, :, 0]


def _colour(image: Image.Image, value: int) -> Colour:
    if image.mode == "P":
        listed = (image.getpalette() or [])[3 * value : 3 * value + 3]
        return Colour(*listed) if listed else BLACK
    if image.mode in ("1", "L", "I;16"):
        return Colour.grey(value)
    return Colour(*value.to_bytes(4, "little"))


def _as_background(colour: Colour) -> int:
    """How surely the colour is the background's: 0 if nothing says so."""
    is_dark = colour[:3] in (BLACK[:3], VIRIDIS_ZERO[:3])
    return 4 * (colour.alpha == 0) + 2 * is_dark


def _chunk(kind: bytes, content: bytes) -> bytes:
    checksum = zlib_ng.crc32(content, zlib_ng.crc32(kind))
    return b"".join([len(content).to_bytes(4, "big"), kind, content, checksum.to_bytes(4, "big")])
