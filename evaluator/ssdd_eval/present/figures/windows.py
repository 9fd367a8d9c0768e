"""The part of an image that a figure shows, so that small ships can be seen in print."""

import io

import numpy as np
from numpy.typing import NDArray

from ...arrays import Floats
from ...errors import SSDDError
from ..overlays import Window
from .panels import IMAGE_ASPECT

# Where a window that holds everything would print the median ship shorter than this, a part is shown instead.
SHORTEST_SHIP_POINTS, ENLARGED_SHIP_POINTS = 3.5, 4.5
NARROWEST_WINDOW = 96  # pixels; a ship is seen with its surroundings
PADDING = 0.07  # of the window, on each side
POSITIONS = 48  # that are tried, along each side
MOST_IMAGE_PIXELS = 80_000_000  # Pillow distrusts larger files


def choose_window(
    size: tuple[int, int], ships: Floats, marks: Floats, errors: Floats, points: float
) -> tuple[Window, bool]:
    """`ships` and `marks` are boxes, as rows of left, top, right and bottom; `errors` weighs each mark.

    The window holds all the marks, or else the most errors: the second result says that it is such a detail.
    It will be `points` wide on paper.
    """
    marks = np.clip(marks, 0, np.array([*size, *size])[:, None])
    if not marks.size:
        return Window(0, 0, *size), False
    window = _around(marks, size)
    if not ships.size:
        return window, False
    length = float(np.median((ships[2:] - ships[:2]).max(axis=0)))
    if length * points / max(window.size) >= SHORTEST_SHIP_POINTS:
        return window, False
    width = max(length * points / ENLARGED_SHIP_POINTS, NARROWEST_WINDOW)
    room = (1 - 2 * PADDING) * np.array([width, width / IMAGE_ASPECT])
    # Marks without an error only decide between windows that have equal errors.
    chosen = _heaviest_group(marks, errors + 1 / (len(errors) + 1), room)
    if not chosen.any():
        return window, False
    detail = _around(marks[:, chosen], size, width)
    is_inside = (detail[:2] <= marks[:2].T) & (detail[2:] >= marks[2:].T)
    return detail, not is_inside.all()


def _around(boxes: Floats, size: tuple[int, int], narrowest: float = NARROWEST_WINDOW) -> Window:
    low, high = boxes[:2].min(axis=1), boxes[2:].max(axis=1)
    across, down = (high - low) / (1 - 2 * PADDING)
    width = max(across, down * IMAGE_ASPECT, narrowest)
    sides = np.minimum(np.ceil([width, width / IMAGE_ASPECT]), size)
    start = np.clip(np.round((low + high - sides) / 2), 0, size - sides)
    return Window(*(int(number) for number in (*start, *(start + sides))))


def _heaviest_group(boxes: Floats, weights: Floats, room: Floats) -> NDArray[np.bool_]:
    """Which boxes lie in the best place for a rectangle whose width and height are `room`."""
    fits = []  # for each axis, as [position, box]
    for low, high, length in zip(boxes[:2], boxes[2:], room, strict=True):
        starts = np.quantile(low, np.linspace(0, 1, POSITIONS), method="nearest")[:, None]
        fits.append((low >= starts) & (high <= starts + length))
    totals = (fits[0] * weights) @ fits[1].T
    across, down = np.unravel_index(totals.argmax(), totals.shape)
    return fits[0][across] & fits[1][down]


def check_size(name: str, size: tuple[int, int]) -> None:
    if size[0] * size[1] > MOST_IMAGE_PIXELS:
        raise SSDDError(
            f"The image {name} has {size[0]:,} × {size[1]:,} pixels, and a figure takes images of up to "
            f"{MOST_IMAGE_PIXELS // 10**6} million. Choose others."
        )


def crop(name: str, data: bytes, size: tuple[int, int], window: Window, longest: int) -> NDArray[np.uint8]:
    """The window of an image file in grey, reduced to about `longest` pixels if it is larger."""
    from PIL import Image  # slow to import

    try:
        with Image.open(io.BytesIO(data)) as image:
            if image.size != size:
                raise ValueError(
                    f"it has {image.width} × {image.height} pixels, and its labels have another size"
                )
            part = image.crop(window)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        reason = "it is not a picture" if isinstance(error, Image.UnidentifiedImageError) else error
        raise SSDDError(f"The image {name} cannot be drawn: {reason}.") from None
    is_deep = part.mode[0] in "IF"  # more than 8 bits, which a conversion to grey would clip
    pixels = np.asarray(part.convert("F" if is_deep else "L").reduce(max(max(window.size) // longest, 1)))
    if is_deep:
        pixels = np.nan_to_num(pixels, posinf=0, neginf=0)
        low, high = np.percentile(pixels, [0.5, 99.5])
        pixels = 255 * np.clip((pixels - low) / ((high - low) or 1), 0, 1)
    return pixels.astype(np.uint8)
