"""Refuses a file that was evidently written in another convention. It never picks a reading itself.

Evident means impossible as read, or that at IoU 0.75 another reading finds at least twice as many ships,
and at least 20 more. A merely bad detector meets neither. Where the labels are hidden there are no ships to
find, so only the impossible is evident.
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
from .conventions import BOX_FORMATS, MEANINGS, Convention, sides, to_shapes
from .rows import KeptRows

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


def check_convention(detections: Detections, numbers: Floats, convention: Convention, kept: KeptRows) -> None:
    """A stated convention is checked too: it may be left over from another file."""
    used, default = convention.used, convention.default
    # Boxes off the image are possible, if unlikely, so a user who confirms the default is believed.
    is_confirmed = convention.is_stated and used == default
    off_image = 0
    if used in BOX_FORMATS and not is_confirmed:
        off_image = _centres_off_image(detections.shapes.bounds, kept.image_size)
    is_impossible = _is_impossible(off_image, len(numbers))
    if used == default and not is_impossible and not _can_be_beaten(detections):
        return

    alternatives = {
        name: to_shapes(numbers, name, kept.scale)
        for name in convention.choices
        if name != used and (sides(numbers, name) >= 0).all()
    }
    found = {
        name: _ships_found(overlaps_with(detections.labels, shapes, detections.image))
        for name, shapes in alternatives.items()
    }
    found_as_read = _ships_found(detections.overlaps)
    # On a small set, a quarter of the ships will do to show that the default is right.
    margin_of_default = min(max(len(detections.labels.area) // 4, 3), EVIDENT_MARGIN)
    for name in sorted(alternatives, key=lambda name: found[name], reverse=True):
        if found[name] >= _needed_to_beat(
            found_as_read, margin_of_default if name == default else EVIDENT_MARGIN
        ):
            why = f"As {name} they find {found[name]} ships, and as {used} {found_as_read}"
            raise _other_convention(name, convention, why, can_confirm=False)
        if is_impossible and 10 * _centres_off_image(alternatives[name].bounds, kept.image_size) < off_image:
            why = f"As {used}, {off_image} boxes have their centres outside the image"
            raise _other_convention(name, convention, why, can_confirm=used == default)
    if default in found and found[default] > found_as_read:
        detections.warnings.append(
            f"Check {option(convention.option, used)}. With it the file finds {found_as_read} ships at IoU "
            f"{EVIDENT_IOU}, and without it {found[default]}."
        )


def check_not_corners(numbers: Floats, convention: Convention) -> None:
    """For hidden labels. Real sizes are almost never all larger than the boxes' distances from the origin."""
    is_assumed = convention.used == "xywh" and not convention.is_stated
    if is_assumed and len(numbers) >= EVIDENT_MARGIN and (sides(numbers, "xyxy") >= 0).all():
        why = "In every row, the last two numbers are at least the first two"
        raise _other_convention("xyxy", convention, why, can_confirm=True)


def _other_convention(evident: str, convention: Convention, why: str, can_confirm: bool) -> Refusal:
    used = convention.used
    advice = f"Give {option(convention.option, evident)}"
    if evident == convention.default:
        advice = f"Leave out {option(convention.option, used)}, which does not fit this file"
    elif can_confirm:
        advice += f", or {option(convention.option, used)} to have them scored as they stand"
    return Refusal(
        f"The numbers look like {evident} ({MEANINGS[evident]}), not {used} ({MEANINGS[used]}). "
        f"{why}. {advice}."
    )


def check_numbers(detections: Detections, other_numbers: Floats, scale: Floats | None, message: str) -> None:
    """Refuses if the boxes are evidently `other_numbers`, which has a row for each."""
    if not _can_be_beaten(detections):
        return
    other_numbers = other_numbers.clip(-LARGEST_NUMBER, LARGEST_NUMBER)  # one is a score, which has no limit
    shapes = to_shapes(other_numbers, detections.reading.convention, scale)
    found = _ships_found(overlaps_with(detections.labels, shapes, detections.image))
    if found >= _needed_to_beat(_ships_found(detections.overlaps)):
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

    margin = min(max(len(rows) // 10, 2), EVIDENT_MARGIN)
    if hits(other_image) >= _needed_to_beat(hits(detections.image), margin):
        raise Refusal(message)


def check_stated_sizes(detections: Detections, bounds: Floats, scale: Floats) -> None:
    """Refuses a file that was scaled back from the sizes in an annotation file, but needed no scaling."""
    if _can_be_beaten(detections) and _fits_evidently_better(
        bounds / np.tile(scale, 2).T, bounds, detections
    ):
        raise Refusal(
            "The coordinates look like pixels of the original images, but the annotation file states other "
            f"sizes. Correct them, or leave out an id map that belongs to another file ({option('id_map')})."
        )


def check_not_resized(detections: Detections, bounds: Floats, image_size: Ints) -> None:
    """Tries stretched and padded squares on bounding boxes, which serve for every kind of shape."""
    advice = (
        "Scale the predictions back to each original image or, if the images were stretched, add the COCO "
        f"annotation file that has the stretched sizes ({option('id_map')})."
    )
    if _can_be_beaten(detections) and (square := _evident_square(detections, bounds, image_size)):
        raise Refusal(f"The coordinates look like pixels of images resized to {square}. {advice}")
    outside = int((bounds[:2] >= image_size.T).any(axis=0).sum())
    if not _is_impossible(outside, len(detections)):
        return
    finding = f"{outside:,} of {len(detections):,} detections lie wholly outside their image"
    # YOLOX pads an image to a square and does not clip, so early in training many boxes lie in the padding.
    # Only labels can tell those from a resized image's, so without ships the file is refused.
    past_padding = int((bounds[:2] >= image_size.max(axis=1)).any(axis=0).sum())
    if past_padding >= IMPOSSIBLE_ROWS or not len(detections.labels.area):
        raise Refusal(f"{finding}, so the coordinates look like pixels of resized images. {advice}")
    detections.warnings.append(
        f"{finding}, and count as false alarms. A barely trained model does that in its input's padding. "
        "Otherwise, check that x and y are not swapped."
    )


def _evident_square(detections: Detections, bounds: Floats, image_size: Ints) -> str | None:
    """The size that the images were evidently resized to, in words."""
    # All the squares are screened on a few confident rows. Only the best is tried on the whole file.
    few = np.flatnonzero(detections.rank_in_image == 0)[:SCREENED_ROWS]
    screened = _from_squares(bounds[:, few], image_size[few], SQUARE_SIDES)
    tries = screened.shape[1] * screened.shape[2]
    ships = _bounding_boxes(detections.labels)
    pairs = overlaps_with(ships, _boxes(screened.reshape(4, -1)), np.tile(detections.image[few], tries))
    close_iou = np.where(pairs.iou >= EVIDENT_IOU, pairs.iou, 0)
    fit = np.bincount(pairs.detection // len(few), close_iou, minlength=tries)
    padding, square = divmod(int(fit.argmax()), len(SQUARE_SIDES))

    scaled_back = _from_squares(bounds, image_size, SQUARE_SIDES[[square]])[:, padding, 0]
    if not _fits_evidently_better(scaled_back, bounds, detections):
        return None
    side = SQUARE_SIDES[square]
    return f"{side}×{side} with padding" if padding else f"{side}×{side}"


def _from_squares(bounds: Floats, image_size: Ints, square_sides: Ints) -> Floats:
    """Bounds scaled back, as [edge, stretched | padded at the end | padded all round, square, row]."""
    size_by_edge = np.tile(image_size.T, (2, 1))[:, None]
    longest_side = image_size.max(axis=1)
    share_of_square = bounds[:, None] / square_sides[:, None]
    stretched = share_of_square * size_by_edge
    padded_at_end = share_of_square * longest_side
    padded_all_round = padded_at_end - (longest_side - size_by_edge) / 2
    return np.stack([stretched, padded_at_end, padded_all_round], axis=1)


def _fits_evidently_better(other_bounds: Floats, bounds: Floats, detections: Detections) -> bool:
    ships = _bounding_boxes(detections.labels)
    found = _ships_found(overlaps_with(ships, _boxes(other_bounds), detections.image))
    return found >= _needed_to_beat(_ships_found(overlaps_with(ships, _boxes(bounds), detections.image)))


def _bounding_boxes(labels: Labels) -> Labels:
    return Labels(labels.image, _boxes(labels.shapes.bounds), labels.area)


def _boxes(bounds: Floats) -> Boxes:
    return Boxes(np.concatenate([bounds[:2], bounds[2:] - bounds[:2]]).T)


def _ships_found(pairs: Overlaps) -> int:
    return int(np.count_nonzero(np.bincount(pairs.ship[pairs.iou >= EVIDENT_IOU])))


def _needed_to_beat(ships_found: int, margin: int = EVIDENT_MARGIN) -> int:
    return max(2 * ships_found, ships_found + margin)


def _can_be_beaten(detections: Detections) -> bool:
    """Whether there are enough ships for another reading to be evident. If not, none need be tried."""
    return _needed_to_beat(_ships_found(detections.overlaps)) <= len(detections.labels.area)


def _centres_off_image(bounds: Floats, image_size: Ints) -> int:
    return int((bounds[:2] + bounds[2:] > 2 * image_size.T).any(axis=0).sum())


def _is_impossible(rows_off_image: int, rows: int) -> bool:
    return rows_off_image >= IMPOSSIBLE_ROWS and rows_off_image > IMPOSSIBLE_SHARE * rows
