"""Pieces of messages, and the refusals that several readers share."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

from ..errors import NoDetections, Refusal
from ..options import escape_options
from .row_values import RowValues

# What a file can hold: the three kinds of labels, and the masks of semantic segmentation.
SHAPES = {"bbox": "boxes", "rbox": "rotated boxes", "segm": "masks", "png": "one mask for each whole image"}
OUTPUTS_TITLE = "A model's outputs"


class WrongShapes(Refusal):
    """The file holds other shapes than were asked for. The caller knows which task scores them."""

    def __init__(self, holds: str) -> None:
        super().__init__(holds)
        self.holds = holds  # a key of SHAPES

    def __str__(self) -> str:
        return f"The file holds {SHAPES[self.holds]}"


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


def where_in_outputs(image: RowValues[Any], row: int) -> str:
    """Names a row of a model's outputs as its user knows it: by its index in its image's arrays."""
    return f"The detection at index {image.place_among_equals(row):,} of the image {quote(image[row])}"


def no_detections() -> Refusal:
    return NoDetections(
        "The file holds no detections. Check that the model ran, and lower its score threshold."
    )


def not_finite(where: str) -> Refusal:
    return Refusal(
        f"{where} holds NaN or an infinite number. Drop such rows before saving, "
        "and check the model for overflow in half precision."
    )
