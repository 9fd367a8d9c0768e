"""What goes through a child's pipes: a few values as JSON, and then plain bytes. Nothing is pickled."""

import json
import struct
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

SIZES = struct.Struct("<IQ")  # of the values, and of the data
MAX_VALUES_BYTES = 2**16


class Garbled(Exception):
    """The bytes are no message, or one that is over the reader's limit."""


class Message(NamedTuple):
    values: Mapping[str, Any]
    data: bytes = b""

    def parts(self) -> list[bytes]:
        values = json.dumps(self.values).encode()
        return [SIZES.pack(len(values), len(self.data)) + values, self.data]


def read_message(read: Callable[[int], bytes], max_bytes: float) -> Message:
    """`read` gives exactly so many bytes. Each size is checked before any memory is taken for it."""
    values_size, data_size = SIZES.unpack(read(SIZES.size))
    if values_size > MAX_VALUES_BYTES or data_size > max_bytes:
        raise Garbled
    try:
        values = json.loads(read(values_size))
    except ValueError, RecursionError:
        raise Garbled from None
    if not isinstance(values, dict):
        raise Garbled
    return Message(values, read(data_size))
