"""Decodes one PNG file whole and sound, at a cost that its stated size bounds."""

import io
import struct
from collections.abc import Iterator
from typing import TYPE_CHECKING

from zlib_ng import zlib_ng

from ...errors import Refusal
from ..archives import PNG

if TYPE_CHECKING:
    from PIL.Image import Image

# After the signature comes the header chunk: its length and kind, these fields, and a checksum.
HEADER = struct.Struct(">IIBB2x?")
HEADER_START, HEADER_END = 16, 33
GREY, RGB, PALETTE, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6
CHANNELS = {GREY: 1, RGB: 3, PALETTE: 1, GREY_ALPHA: 2, RGBA: 4}
# An interlaced image is stored as seven smaller ones. Here are the left, top and two steps of each.
PASSES = ((0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2))
ONE_PASS = ((0, 0, 1, 1),)
SPARE_CHUNKS = 100  # besides one for each row and each kilobyte of pixels
OTHER_FORMATS = {b"\xff\xd8\xff": "JPEG", b"BM": "BMP", b"II*\0": "TIFF", b"MM\0*": "TIFF", b"GIF8": "GIF"}


class PngFile:
    """`where` names the file in messages. At first only the header is read, for the size."""

    def __init__(self, data: bytes, where: str) -> None:
        self.data, self.where = data, where
        if not data.startswith(PNG):
            other = [name for start, name in OTHER_FORMATS.items() if data.startswith(start)]
            kind = f"a {other[0]} file" if other else "not a PNG file"
            raise Refusal(f"{where} is {kind if data else 'empty'}. Save the model's mask again, as a PNG.")
        header = data[HEADER_START : HEADER_START + HEADER.size]
        if len(data) < HEADER_END or not data.startswith(PNG + _chunk(b"IHDR", header)):
            raise self._damaged("its header is wrong")
        self.width, self.height, self.bits, self.colour_type, self.interlaced = HEADER.unpack(header)
        if self.colour_type not in CHANNELS or self.bits > 16:
            raise self._damaged("its header is wrong")

    def decode(self) -> Image:
        """Pillow is given the pixels already inflated, and no other chunk but the palette.

        On its own it inflates row by row, which triples the time, and it checks no checksum of these chunks.
        """
        from PIL.PngImagePlugin import PngImageFile  # slow to import, and only this task needs it

        if self.bits == 16 and self.colour_type != GREY:  # Pillow keeps only the high byte, so 1 would be 0
            raise Refusal(f"{self.where} has 16 bits for each colour channel. Save it in 8-bit grey.")
        palette, parts = b"", []
        for kind, content in self._chunks():
            if kind == b"PLTE":
                palette = _chunk(kind, content)
            elif kind == b"IDAT":
                parts.append(content)
        if self.colour_type == PALETTE and not palette:
            raise self._damaged("it has no palette")
        try:
            pixels = _chunk(b"IDAT", zlib_ng.compress(self._inflate(b"".join(parts)), level=0))
            image = PngImageFile(io.BytesIO(self.data[:HEADER_END] + palette + pixels + _chunk(b"IEND", b"")))
            image.load()
        except OSError, SyntaxError, ValueError, zlib_ng.error:  # type: ignore[misc]  # its stub is wrong
            raise self._damaged("its pixels cannot be decoded") from None
        return image

    def _chunks(self) -> Iterator[tuple[bytes, bytes]]:
        """The kind and the content of each. Around its content, a chunk has 8 bytes and then 4."""
        at = HEADER_END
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
        """Each row starts with a byte that names its filter."""
        size = 0
        for left, top, across, down in PASSES if self.interlaced else ONE_PASS:
            columns, rows = len(range(left, self.width, across)), len(range(top, self.height, down))
            if columns:
                size += rows * (1 + (columns * CHANNELS[self.colour_type] * self.bits + 7) // 8)
        return size

    def _damaged(self, cause: str) -> Refusal:
        return Refusal(f"{self.where} is damaged: {cause}. Save or copy it again.")


def _chunk(kind: bytes, content: bytes) -> bytes:
    checksum = zlib_ng.crc32(content, zlib_ng.crc32(kind))
    return b"".join([len(content).to_bytes(4, "big"), kind, content, checksum.to_bytes(4, "big")])
