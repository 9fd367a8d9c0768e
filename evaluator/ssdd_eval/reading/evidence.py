"""Refuses a file that was evidently written in another convention. It never picks a reading itself.

Evident means impossible as read, or that at IoU 0.75 another reading finds at least twice as many ships,
and at least 20 more. A merely bad detector meets neither.
"""

import numpy as np

from ..arrays import Floats, Ints
from ..datasets.model import Labels
from ..detections import Detections, overlaps_with
from ..errors import Refusal
from ..geometry import Boxes, Overlaps
from ..options import option
from ..protocol import IOU_THRESHOLDS
from .checks import LARGEST_NUMBER
from .conventions import ANGLES, BOX_FORMATS, MEANINGS, sides, to_shapes

EVIDENT_IOU = 0.75
EVIDENT_MARGIN = 20
IMPOSSIBLE_SHARE = 0.25
IMPOSSIBLE_ROWS = 3
LARGEST_NORMALISED = 2.1  # a normalised corner read as a width reaches 2
SQUARE_SIDES = np.array([*range(224, 1537, 32), 300, 400, 500, 600, 1000, 2048])
SCREENED_ROWS = 96


def check_not_normalised(bounds: Floats) -> None:
    if np.abs(bounds).max() <= LARGEST_NORMALISED and (bounds % 1).any():
        raise Refusal(
            "Every coordinate is between 0 and 1, so the numbers look normalised. This format holds pixels: "
            "multiply them by each image's width and height."
        )


def check_convention(
    detections: Detections, numbers: Floats, scale: Floats | None, size: Ints, usual: str | None, stated: bool
) -> None:
    """`numbers`, `scale` and `size` have a row for each detection.

    `usual` is the layout's own convention. A `stated` one is checked too: it may be another file's.
    """
    used = detections.reading.convention
    if used is None:
        return
    setting, choices = ("box_format", BOX_FORMATS) if used in BOX_FORMATS else ("angle", ANGLES)
    # Boxes off the image are possible, if unlikely, so a user who confirms the layout is believed.
    doubt_astray = used in BOX_FORMATS and not (stated and used == usual)
    astray = _centres_outside(detections.shapes.bounds, size) if doubt_astray else 0
    if used == usual and _needed_to_win(detections) is None and not _impossible(astray, len(numbers)):
        return
    rivals = {
        name: to_shapes(numbers, name, scale)
        for name in choices
        if name != used and (sides(numbers, name) >= 0).all()
    }
    found = {
        name: _found(overlaps_with(detections.labels, rival, detections.image))
        for name, rival in rivals.items()
    }
    as_read = _found(detections.overlaps)
    # On a small set, a quarter of the ships will do to show that the layout's own convention is right.
    margin_of_usual = min(max(len(detections.labels.area) // 4, 3), EVIDENT_MARGIN)
    for name in sorted(rivals, key=found.__getitem__, reverse=True):
        advice = f"Give {option(setting, name)}"
        if found[name] >= _to_beat(as_read, margin_of_usual if name == usual else EVIDENT_MARGIN):
            why = f"As {name} they find {found[name]} ships, and as {used} {as_read}"
        elif _impossible(astray, len(numbers)) and 10 * _centres_outside(rivals[name].bounds, size) < astray:
            why = f"As {used}, {astray} boxes have their centres outside the image"
            if used == usual:
                advice += f", or {option(setting, used)} to have them scored as they stand"
        else:
            continue
        if name == usual:
            advice = f"Leave out {option(setting, used)}, which does not fit this file"
        raise Refusal(
            f"The numbers look like {name} ({MEANINGS[name]}), not {used} ({MEANINGS[used]}). "
            f"{why}. {advice}."
        )
    if usual in found and found[usual] > as_read:
        detections.warnings.append(
            f"Check {option(setting, used)}. With it the file finds {as_read} ships at IoU {EVIDENT_IOU}, "
            f"and without it {found[usual]}."
        )


def check_stated_sizes(detections: Detections, bounds: Floats, scale: Floats) -> None:
    """Refuses a file that was scaled back from the sizes in an annotation file, but needed no scaling."""
    if _needed_to_win(detections) is None:
        return
    ships = _bounding_boxes(detections.labels)
    as_read, unscaled = (
        _found(overlaps_with(ships, _boxes(each), detections.image))
        for each in (bounds, bounds / np.tile(scale, 2).T)
    )
    if unscaled >= _to_beat(as_read):
        raise Refusal(
            "The coordinates look like pixels of the original images, but the annotation file states other "
            f"sizes. Correct them, or leave out an id map that belongs to another file ({option('id_map')})."
        )


def check_rival(detections: Detections, numbers: Floats, scale: Floats | None, message: str) -> None:
    if (needed := _needed_to_win(detections)) is not None:
        numbers = numbers.clip(-LARGEST_NUMBER, LARGEST_NUMBER)  # one is a score, which has no limit
        rival = to_shapes(numbers, detections.reading.convention, scale)
        if _found(overlaps_with(detections.labels, rival, detections.image)) >= needed:
            raise Refusal(message)


def check_images(detections: Detections, other_image: Ints, message: str) -> None:
    """Refuses if the detections evidently belong to `other_image`, which has a row for each.

    Only the best detection of each image in doubt counts. Chance almost never puts it on a ship, so a few
    are evidence, and two swapped images are enough.
    """
    rows = np.flatnonzero((detections.rank_in_image == 0) & (other_image != detections.image))
    if not len(rows):
        return
    ships, boxes = _bounding_boxes(detections.labels), _boxes(detections.shapes.bounds[:, rows])

    def hits(image: Ints) -> int:
        pairs = overlaps_with(ships, boxes, image[rows])
        return len(np.unique(pairs.detection[pairs.iou >= IOU_THRESHOLDS[0]]))

    as_read, margin = hits(detections.image), min(max(len(rows) // 10, 2), EVIDENT_MARGIN)
    if hits(other_image) >= _to_beat(as_read, margin):
        raise Refusal(message)


def check_not_resized(detections: Detections, bounds: Floats, size: Ints) -> None:
    """Tries stretched and padded squares on bounding boxes, which serve for every task."""
    advice = (
        "Scale the predictions back to each original image or, if the images were stretched, add the COCO "
        f"annotation file that has the stretched sizes ({option('id_map')})."
    )
    if _needed_to_win(detections) is not None and (square := _evident_square(detections, bounds, size)):
        raise Refusal(f"The coordinates look like pixels of images resized to {square}. {advice}")
    outside = int((bounds[:2] >= size.T).any(axis=0).sum())
    if _impossible(outside, len(detections)):
        raise Refusal(
            f"{outside:,} of {len(detections):,} detections lie wholly outside their image, so the "
            f"coordinates look like pixels of resized images. {advice}"
        )


def _evident_square(detections: Detections, bounds: Floats, size: Ints) -> str | None:
    ships = _bounding_boxes(detections.labels)

    # All the squares are screened on a few confident rows. Only the best is tried on the whole file.
    few = np.flatnonzero(detections.rank_in_image == 0)[:SCREENED_ROWS]
    screened = _from_squares(bounds[:, few], size[few], SQUARE_SIDES)
    tries = screened.shape[1] * screened.shape[2]
    pairs = overlaps_with(ships, _boxes(screened.reshape(4, -1)), np.tile(detections.image[few], tries))
    fit = np.bincount(pairs.detection // len(few), pairs.iou * (pairs.iou >= EVIDENT_IOU), minlength=tries)
    kind, side = divmod(int(fit.argmax()), len(SQUARE_SIDES))

    rival = _from_squares(bounds, size, SQUARE_SIDES[side : side + 1])[:, kind, 0]
    as_read, found = (
        _found(overlaps_with(ships, _boxes(each), detections.image)) for each in (bounds, rival)
    )
    if found < _to_beat(as_read):
        return None
    return f"{SQUARE_SIDES[side]}×{SQUARE_SIDES[side]}" + (" with padding" if kind else "")


def _from_squares(bounds: Floats, size: Ints, squares: Ints) -> Floats:
    """Bounds scaled back, as [edge, stretched | padded at the end | padded all round, square, row]."""
    full = np.tile(size.T, (2, 1))[:, None]
    longest = size.max(axis=1)
    share = bounds[:, None] / squares[:, None]
    return np.stack([share * full, share * longest, share * longest - (longest - full) / 2], axis=1)


def _bounding_boxes(labels: Labels) -> Labels:
    return Labels(labels.image, _boxes(labels.shapes.bounds), labels.area)


def _boxes(bounds: Floats) -> Boxes:
    return Boxes(np.concatenate([bounds[:2], bounds[2:] - bounds[:2]]).T)


def _found(pairs: Overlaps) -> int:
    return int(np.count_nonzero(np.bincount(pairs.ship[pairs.iou >= EVIDENT_IOU])))


def _to_beat(found: int, margin: int = EVIDENT_MARGIN) -> int:
    return max(2 * found, found + margin)


def _needed_to_win(detections: Detections) -> int | None:
    """The ships that another reading must find, or None if there are not that many."""
    needed = _to_beat(_found(detections.overlaps))
    return needed if needed <= len(detections.labels.area) else None


def _centres_outside(bounds: Floats, size: Ints) -> int:
    return int((bounds[:2] + bounds[2:] > 2 * size.T).any(axis=0).sum())


def _impossible(astray: int, rows: int) -> bool:
    return astray >= IMPOSSIBLE_ROWS and astray > IMPOSSIBLE_SHARE * rows
