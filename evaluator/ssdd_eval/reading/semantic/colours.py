"""Tells a mask's ships from its background, by their colours."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...arrays import Bools
from ...errors import Refusal

if TYPE_CHECKING:
    from PIL.Image import Image

SAVE_AS = "Save the background as 0 and ships as 255"
MOST_CLASSES = 32  # levels up to this are more likely numbers than shades


class Colour(NamedTuple):
    red: int
    green: int
    blue: int
    alpha: int = 255

    @classmethod
    def grey(cls, level: int) -> Colour:
        return cls(level, level, level)

    @property
    def is_grey(self) -> bool:
        return self.red == self.green == self.blue

    def __str__(self) -> str:
        name = f"level {self.red}" if self.is_grey else f"RGB {self[:3]}"
        return name if self.alpha == 255 else f"{name} with alpha {self.alpha}"


BLACK, WHITE = Colour.grey(0), Colour.grey(255)
VIRIDIS_ZERO = Colour(68, 1, 84)  # what matplotlib's imsave makes of 0
# What True becomes, by library and bit depth. They may be mixed in one upload.
WHITES = (Colour.grey(1), WHITE, Colour.grey(65535))


def ship_pixels(image: Image, where: str) -> tuple[Bools, Colour | None]:
    """The pixels, and their colour if there are any. `where` names the file in messages."""
    values = _values(image)
    low, high = int(values.min()), int(values.max())
    is_high = values == high
    low_colour, high_colour = _colour(image, low), _colour(image, high)
    has_more = low != high and np.count_nonzero(is_high) + np.count_nonzero(values == low) < values.size
    if (
        image.mode == "P"
        and _has_palette(image)
        and (has_more or (low != high and low_colour == high_colour))
    ):
        in_colour = image.convert("RGB")
        if in_colour.getcolors(2):  # the palette lists a colour twice
            return ship_pixels(in_colour, where)
    if has_more:
        raise _too_many_colours(image, np.unique(values), where)

    low_signs = _signs_of_background(low_colour, is_first_of_palette=image.mode == "P" and low == 0)
    high_signs = _signs_of_background(high_colour, is_first_of_palette=False)
    if low == high:
        return (~is_high, None) if any(low_signs) else (is_high, high_colour)
    if low_signs == high_signs:
        raise Refusal(
            f"{where} has {low_colour} and {high_colour}, so it is unclear which is the background. "
            f"{SAVE_AS}."
        )
    return (is_high, high_colour) if low_signs > high_signs else (~is_high, low_colour)


def unclear_levels(where: str, count: int, lowest: int, highest: int) -> Refusal:
    if highest <= MOST_CLASSES:
        fix = "They look like numbers of classes or of ships. Save mask == ship_class, or mask > 0."
    else:
        fix = (
            "If they are probabilities, cut them at a threshold before saving. If the mask was resized or "
            "was once a JPEG, make it again: resize with nearest-neighbour, and save straight to PNG."
        )
    return Refusal(
        f"{where} has {count:,} grey levels, from {lowest} to {highest}, so the cut between ship and "
        f"background is unclear. {fix}"
    )


def _values(image: Image) -> np.ndarray:
    """One number for each pixel: its level, its place in the palette, or its four bytes of RGBA."""
    if image.mode in ("L", "P", "I;16"):
        return np.asarray(image)
    if image.mode == "1":
        return np.asarray(image.convert("L"))
    return np.asarray(image.convert("RGBA")).view("<u4")[:, :, 0]


def _colour(image: Image, value: int) -> Colour:
    if image.mode == "P" and _has_palette(image):
        listed = (image.getpalette() or [])[3 * value : 3 * value + 3]
        return Colour(*listed) if listed else BLACK
    if image.mode in ("1", "L", "P", "I;16"):
        return Colour.grey(value)
    return Colour(*value.to_bytes(4, "little"))


def _has_palette(image: Image) -> bool:
    """Pillow saves one that was never filled in as all black."""
    return any(image.getpalette() or ())


def _signs_of_background(colour: Colour, is_first_of_palette: bool) -> tuple[bool, bool, bool]:
    """The surest first. MMSegmentation's palettes give the background any colour."""
    return colour.alpha == 0, colour[:3] in (BLACK[:3], VIRIDIS_ZERO[:3]), is_first_of_palette


def _too_many_colours(image: Image, values: np.ndarray, where: str) -> Refusal:
    sample = [*values[:256].tolist(), int(values[-1])]
    colours = [_colour(image, value) for value in sample]
    levels = {colour.red for colour in colours}
    if len(levels) > 2 and all(colour.is_grey for colour in colours):
        return unclear_levels(where, len(values), min(levels), max(levels))
    return Refusal(
        f"{where} has {len(values):,} colours, but a mask has one for ships and one for the background. "
        f"It may have several classes, or be a picture of the mask. {SAVE_AS}."
    )
