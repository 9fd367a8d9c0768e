"""What goes through a child's pipes: a few values as JSON, and then plain arrays. Nothing is pickled."""

import json
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

MAX_HEADER_BYTES = 2**16
MAX_AXES = 4
TYPES = ("bool", "uint8", "int32", "uint32", "int64", "float32", "float64")


class Garbled(Exception):
    """The bytes are no message."""


class TooLong(Garbled):
    """The message is over the reader's limit."""


@dataclass(frozen=True)
class Message:
    values: Mapping[str, Any] = field(default_factory=dict)
    arrays: Mapping[str, np.ndarray] = field(default_factory=dict)

    def parts(self) -> Iterator[memoryview]:
        forms = {name: [array.dtype.name, array.shape] for name, array in self.arrays.items()}
        header = json.dumps([self.values, forms]).encode()
        yield memoryview(len(header).to_bytes(4) + header)
        for array in self.arrays.values():
            yield np.ascontiguousarray(array).reshape(-1).view(np.uint8).data


def read_message(read: Callable[[int], bytes | bytearray], max_bytes: float) -> Message:
    """`read` gives exactly so many bytes. Every size is checked before any memory is taken for it."""
    length = int.from_bytes(read(4))
    if length > MAX_HEADER_BYTES:
        raise Garbled
    try:
        values, forms = json.loads(read(length))
    except ValueError, TypeError, RecursionError:
        raise Garbled from None
    if not (isinstance(values, dict) and isinstance(forms, dict)):
        raise Garbled
    sizes = {name: size_in_bytes(form) for name, form in forms.items()}
    if sum(sizes.values()) > max_bytes:
        raise TooLong
    arrays = {}
    for name, (kind, shape) in forms.items():
        try:
            arrays[name] = np.frombuffer(read(sizes[name]), kind).reshape(shape)
        except ValueError:  # an empty array with an absurd axis
            raise Garbled from None
    return Message(values, arrays)


def size_in_bytes(form: object) -> int:
    match form:
        case [str(kind), list(shape)] if kind in TYPES and len(shape) <= MAX_AXES:
            if all(type(length) is int and length >= 0 for length in shape):
                return math.prod(shape) * np.dtype(kind).itemsize
    raise Garbled
