"""Pieces of messages that several readers share."""

from collections.abc import Iterable
from itertools import islice

from ..errors import NoDetections, Refusal
from ..options import escape_options, option
from ..protocol import TASKS


def quote(text: object, length: int = 80) -> str:
    """A user's text, short and free of control characters."""
    if isinstance(text, bytes):
        text = text[: length + 1].decode(errors="replace")
    if isinstance(text, str):
        return escape_options(repr(text if len(text) <= length else f"{text[:length]}…"))
    return str(text)[:length]


def a_few(items: Iterable[object], shown: int = 5) -> str:
    first = [quote(item) for item in islice(items, shown + 1)]
    return ", ".join(first[:shown]) + (" …" if len(first) > shown else "")


def no_detections() -> Refusal:
    return NoDetections(
        "The file holds no detections. Check that the model ran, and lower its score threshold."
    )


def wrong_task(holds: str, asked: str) -> Refusal:
    return Refusal(
        f"The file holds {TASKS[holds].shapes}, but the task {asked} scores {TASKS[asked].shapes}. "
        f"Submit it to the task {holds} ({option('task', holds)})."
    )


def not_finite(place: str) -> Refusal:
    return Refusal(
        f"{place} holds NaN or an infinite number. Drop such rows before saving, "
        "and check the model for overflow in half precision."
    )
