"""Decodes a JSON list of detections into columns."""

import re
from collections.abc import Iterator
from functools import cache, partial
from typing import Any, NamedTuple

import msgspec
import numpy as np

from ...arrays import Floats
from ...errors import Refusal
from ..archives import Member
from ..limits import MAX_MASK_BYTES, check_count
from ..row_values import RowValues
from ..rows import Category, ImageKeys, Mask, MaskParser, Rle, Where
from ..wording import not_finite
from .json_errors import decode

BYTES_IN_CACHE = 1 << 18  # the objects of so much text fit the processor's cache, which halves the time
SHORTEST_ROW = b'{"score":0,"bbox":[0,0,0,0]}'
BETWEEN_OBJECTS = re.compile(rb"(?<=\})\s*,\s*(?=\{)")
MASK_DECODER = msgspec.json.Decoder(Rle | list[list[float]], strict=False)
PACKED_FLOAT = np.dtype([("tag", "u1"), ("value", ">f8")])  # in MessagePack


class JsonRows(NamedTuple):
    images: ImageKeys
    score: Floats
    categories: list[Category | None]
    shapes: Floats | list[msgspec.Raw]  # a mask stays unparsed until it is asked for

    def geometry(self, where: Where) -> Floats | MaskParser:
        return partial(_parse_masks, self.shapes, where) if isinstance(self.shapes, list) else self.shapes


def read_rows(data: bytes, member: Member, shape_key: str, numbers: int, max_rows: int) -> JsonRows:
    """A shape is so many `numbers`, or a mask if that is 0."""
    if len(data) > max_rows * len(SHORTEST_ROW):  # counted before too many rows take time and memory
        check_count(_rows_in_text(data), max_rows)
    images, scores, boxes, masks = [], [], [], []
    categories: list[Category | None] = []
    file_names: set[str | None] = set()
    # An unparsed mask keeps its text alive, so pieces would only be a second copy of the file.
    piece_bytes = BYTES_IN_CACHE if numbers else len(data)
    for rows in _decode_in_pieces(data, member, _rows_type(shape_key, numbers), piece_bytes):
        categories += [row.category_id for row in rows]
        check_count(len(categories), max_rows)
        images.append(RowValues.of([row.file_name or row.image_id for row in rows]))
        if any(isinstance(key, str) for key in images[-1].distinct):
            file_names.update([row.file_name for row in rows])
        scores.append(_unpack([row.score for row in rows], PACKED_FLOAT)["value"])
        shapes = [row.shape for row in rows]
        if numbers:
            packed_box = np.dtype([("length", "u1"), ("items", PACKED_FLOAT, numbers)])
            boxes.append(_unpack(shapes, packed_box)["items"]["value"].astype(float))
        else:
            masks += shapes
    keys = RowValues.join(images)
    text_ids = {key for key in keys.distinct if isinstance(key, str) and key not in file_names}
    return JsonRows(
        ImageKeys(keys, file_names, text_ids),
        np.concatenate(scores, dtype=float),
        categories,
        np.concatenate(boxes) if numbers else masks,
    )


@cache
def _rows_type(shape_key: str, numbers: int) -> Any:
    """A list of structs with just the keys that are read."""
    shape: Any = tuple[(float,) * numbers] if numbers else msgspec.Raw  # type: ignore[misc]
    fields: list[Any] = [
        ("score", float),
        ("shape", shape),
        ("image_id", int | str | None, None),
        ("file_name", str | None, None),
        ("category_id", int | float | str | None, None),
    ]
    return list[msgspec.defstruct("Row", fields, rename={"shape": shape_key}, gc=False)]  # type: ignore[misc]


def _decode_in_pieces(data: bytes, member: Member, rows_type: Any, piece_bytes: int) -> Iterator[list[Any]]:
    """Cuts where one row seems to end. A piece that is cut anywhere else is not valid JSON."""
    decoded = start = 0
    try:
        while start < len(data) and len(data) > piece_bytes:
            cut = BETWEEN_OBJECTS.search(data, start + piece_bytes)
            stop, next_start = cut.span() if cut else (len(data), len(data))
            piece = b"".join((b"[" if start else b"", memoryview(data)[start:stop], b"]" if cut else b""))
            rows = msgspec.json.decode(piece, type=rows_type, strict=False)
            decoded, start = decoded + len(rows), next_start
            yield rows
    except msgspec.DecodeError, UnicodeDecodeError, RecursionError:
        pass  # only the whole text shows whether it has a fault, and in which row
    if start < len(data):
        yield decode(data, rows_type, member)[decoded:]


def _rows_in_text(data: bytes) -> int:
    """By their scores. The first row shows how often a row has that word, since an extra field may too."""
    first = BETWEEN_OBJECTS.search(data, 0, BYTES_IN_CACHE)
    in_a_row = data.count(b'"score"', 0, first.start()) if first else 1
    return data.count(b'"score"') // max(in_a_row, 1)


def _unpack(items: list[Any], packed_item: np.dtype) -> np.ndarray:
    """NumPy takes Python's floats one by one, and slowly. In MessagePack they are a table of fixed width."""
    packed = msgspec.msgpack.encode(items)
    return np.frombuffer(packed, packed_item, offset=len(packed) - len(items) * packed_item.itemsize)


def _parse_masks(unparsed: list[msgspec.Raw], where: Where, rows: list[int]) -> Iterator[Mask]:
    try:
        for row in rows:
            if len(unparsed[row]) > MAX_MASK_BYTES:
                raise Refusal(f"{where(row)} is over the limit of {MAX_MASK_BYTES >> 20} MB a mask.")
            yield MASK_DECODER.decode(unparsed[row])
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        if "out of range" in str(error):
            raise not_finite(where(row)) from None
        raise Refusal(
            f"{where(row)} has a segmentation that is neither RLE (`size` and `counts`) nor a list of "
            f"polygons ([[x1, y1, x2, y2 …]]): {error}."
        ) from None
