"""Refuses masks that would be scored wrongly without a word, and warns of those that look like a slip."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from ...arrays import Ints
from ...datasets.model import Split
from ...errors import Refusal
from ..wording import a_few, quote
from .colours import SAVE_AS, Colour

NETWORK_STRIDE = 32
FIGURE_SIZE = (640, 480)  # matplotlib's default
# The IoU that the background must have with the ships, for one image and for all, to be taken for them.
INVERTED_IOU, INVERTED_POOLED_IOU = 0.5, 0.1


def check_size(size: Sequence[int], image_size: Sequence[int], where: str) -> None:
    """Both are width and height."""
    (width, height), (image_width, image_height) = size, image_size
    if (width, height) == (image_width, image_height):
        return
    if (height, width) == (image_width, image_height):
        fix = (
            "It looks transposed: an array's shape is height × width, but Pillow's and OpenCV's resize take "
            "width and height."
        )
    elif (width, height) == FIGURE_SIZE:
        fix = "That is the size of a matplotlib figure. Save the array itself, at its image's size."
    elif width == height or not (width % NETWORK_STRIDE or height % NETWORK_STRIDE):
        fix = (
            "That looks like a network's fixed input size. Cut off any padding, and resize each mask back to "
            "its image with nearest-neighbour."
        )
    else:
        fix = "Save the mask itself at its image's size, and not a plot or a crop of it."
    raise Refusal(
        f"{where} has the wrong size: it is {width} wide and {height} high, but its image is {image_width} "
        f"wide and {image_height} high. {fix}"
    )


def check_one_colour(first_file: Mapping[Colour, str]) -> None:
    """`first_file` names a file for each colour that ships have had so far."""
    if len(first_file) > 1:
        uses = " and ".join(f"{colour} in {quote(name)}" for colour, name in first_file.items())
        raise Refusal(f"The masks have several colours, as if for several classes: {uses}. {SAVE_AS}.")


def check_not_inverted(counts: Ints, split: Split) -> None:
    """A mask is inverted if it is mostly ship, and what it leaves out is far more like the labelled ships."""
    pixels = split.size.prod(axis=1)
    flooded = 2 * (counts[0] + counts[1]) > pixels
    for image in np.flatnonzero(flooded).tolist():
        if _looks_inverted(counts[:, image], pixels[image], INVERTED_IOU):
            raise _inverted(f"The mask for {quote(split.names[image])} looks")
    most = 2 * flooded.sum() > np.count_nonzero(counts[0] + counts[1])
    if most and _looks_inverted(counts[:, flooded].sum(axis=1), pixels[flooded].sum(), INVERTED_POOLED_IOU):
        raise _inverted("The masks look")


def _looks_inverted(counts: Ints, pixels: int, least_iou: float) -> bool:
    right, false, missed = counts.tolist()
    inverted_iou = missed / max(pixels - false, 1)
    return inverted_iou >= max(least_iou, 3 * right / (right + false + missed))


def _inverted(subject: str) -> Refusal:
    return Refusal(f"{subject} inverted: the sea is marked, and the ships are not. {SAVE_AS}.")


def missing_images(given: Collection[int], split: Split) -> list[str]:
    names = split.names
    missing = [name for image, name in enumerate(names) if image not in given]
    if not missing:
        return []
    return [
        f"Only {len(given):,} of the {len(names):,} test images have a mask. "
        f"The missing ones count as all background: {a_few(missing)}."
    ]


def empty_or_flooded(counts: Ints, split: Split) -> list[str]:
    right, false, missed = counts.sum(axis=1).tolist()
    pixels = int(split.size.prod(axis=1).sum())
    if not right + false:
        return ["No pixel is marked as ship, so every ship counts as missed."]
    if 2 * (right + false) > pixels > 2 * (right + missed):
        return [f"{(right + false) / pixels:.0%} of all pixels are marked as ship. Is the background 0?"]
    return []
