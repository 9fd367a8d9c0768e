"""Catches a graph that looks its answers up. It needs no labels.

A sample of images is run twice more, each time moved by a few pixels, at another size, and with slight noise.
A network's best detections move with the image. And to a network, the true image is just one more copy: its
answers there agree with those on a copy as well as the two copies' answers agree with each other.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from pycocotools import mask as coco_mask

from ..arrays import Floats
from .found import Found
from .images import Pixels

IMAGES = 12
LEAST_MOVE, MOST_MOVE = 4, 9  # pixels, along each axis
NOISE = 2  # grey levels, either way
ASKED, OFFERED = 6, 30  # so many best detections of an image are looked for, among so many of its copy
FEWEST = 8  # detections, below which nothing can be said
SAME_SHIP = 0.3  # IoU
LEAST_FOLLOWING = 0.25
MOST_GAP, MOST_STANDARD_ERRORS = 0.04, 4.0


class Trial(NamedTuple):
    image: int
    copy: int  # 0 or 1


def choose(found: Sequence[Found], seed: int) -> list[Trial]:
    """Two copies each of some images that have one of the model's best detections."""
    least = _least_score(found)
    images = [index for index, each in enumerate(found) if _confident(each, least)]
    chosen = np.random.default_rng(seed).permutation(images)[:IMAGES]
    return [Trial(image, copy) for image in sorted(chosen.tolist()) for copy in (0, 1)]


def disturb(pixels: Pixels, seed: int, trial: Trial) -> Pixels:
    (left, top), (wider, higher), random = _changes(seed, trial)
    height, width = pixels.shape[:2]
    rows = (np.arange(max(height + higher, 1)) - top).clip(0, height - 1)
    columns = (np.arange(max(width + wider, 1)) - left).clip(0, width - 1)
    moved = pixels[rows][:, columns]
    noise = random.integers(-NOISE, NOISE + 1, moved.shape[:2] + (1,) * (moved.ndim - 2), np.int16)
    return (moved + noise).clip(0, 255).astype(np.uint8)


def reason_to_hold(found: Sequence[Found], again: Mapping[Trial, Found], seed: int) -> str | None:
    """`again` has what the model found in each disturbed copy."""
    if all(
        (each.boxes, each.scores) == (found[0].boxes, found[0].scores) and not each.masks for each in found
    ):
        return None  # one answer for all images is no look-up
    following, gaps = measure(found, again, seed)
    if len(following) < FEWEST:
        return None
    if following.mean() < LEAST_FOLLOWING:
        return (
            f"The model may look its answers up. When images were moved by a few pixels and given slight "
            f"noise, only {following.mean():.0%} of its best detections moved with them."
        )
    if len(gaps) >= FEWEST and gaps.mean() > max(
        MOST_GAP, MOST_STANDARD_ERRORS * gaps.std(ddof=1) / np.sqrt(len(gaps))
    ):
        return (
            "The model may look its answers up. Its detections on two slightly changed copies of an image "
            f"agree with each other better than with those on the image itself, by {gaps.mean():.2f} IoU."
        )
    return None


def measure(found: Sequence[Found], again: Mapping[Trial, Found], seed: int) -> tuple[Floats, Floats]:
    """Whether each best detection followed each move; and for each ship, how much better the copies agree."""
    least, following, gaps = _least_score(found), [], []
    for image in sorted({trial.image for trial in again}):
        true, count = _View(found[image], (0, 0)), _confident(found[image], least)
        first, second = (
            _View(again[trial], _changes(seed, trial)[0]) for trial in (Trial(image, 0), Trial(image, 1))
        )
        for row in range(count):
            (a, with_first), (b, with_second) = true.match(row, first), true.match(row, second)
            for copy, overlap in ((first, with_first), (second, with_second)):
                _, if_it_stayed = true.match(row, copy, moved=False)
                following.append(overlap >= SAME_SHIP and overlap > if_it_stayed)
            if min(with_first, with_second) >= SAME_SHIP:
                gaps.append(first.overlap(a, second, b) - (with_first + with_second) / 2)
    return np.array(following, float), np.array(gaps)


def _changes(seed: int, trial: Trial) -> tuple[tuple[int, int], tuple[int, int], np.random.Generator]:
    """The move and the change of size, each as x and y. The two copies move in opposite directions."""
    signs = np.random.default_rng([seed, trial.image]).choice([-1, 1], 2) * (1 - 2 * trial.copy)
    random = np.random.default_rng([seed, trial.image, 1 + trial.copy])
    x, y = (signs * random.integers(LEAST_MOVE, MOST_MOVE + 1, 2)).tolist()
    wider, higher = np.add((x, y), random.integers(-3, 4, 2)).tolist()
    return (x, y), (wider, higher), random


def _least_score(found: Sequence[Found]) -> float:
    """Of the model's best detections, which are as many as there are images."""
    scores = sorted((score for each in found for score in each.scores[:ASKED]), reverse=True)
    return min(scores[: len(found)], default=0)


def _confident(found: Found, least: float) -> int:
    if len(found.masks) == 1 and not found.checked_masks().area[0]:
        return 0
    return sum(score >= least for score in found.scores[:ASKED])


class _View:
    """The best detections in an image that was moved."""

    def __init__(self, found: Found, move: tuple[int, int]) -> None:
        self.move = np.array(move)
        self.masks = found.checked_masks() if found.masks else None
        if self.masks:
            self.bounds = self.masks.bounds.T[:OFFERED]
        else:
            self.bounds = np.reshape([_bounds(box) for box in found.boxes[:OFFERED]], (-1, 4))

    def match(self, row: int, other: _View, moved: bool = True) -> tuple[int, float]:
        """The other's highest-scoring detection of the same ship, and their IoU."""
        offset = (other.move - self.move) * moved
        [near] = np.nonzero(_box_overlaps(self.bounds[row] + np.tile(offset, 2), other.bounds) >= SAME_SHIP)
        if self.masks and len(other.bounds) == 1:  # a stray pixel changes the bounds of a whole image's mask
            near = np.zeros(1, int)
        overlaps = [(each, self.overlap(row, other, each, moved)) for each in near[:3].tolist()]
        return max(overlaps, key=lambda pair: pair[1], default=(0, 0.0))

    def overlap(self, row: int, other: _View, other_row: int, moved: bool = True) -> float:
        offset = (other.move - self.move) * moved
        if not (self.masks and other.masks):
            return float(_box_overlaps(self.bounds[row] + np.tile(offset, 2), other.bounds)[other_row])
        own, theirs = (
            coco_mask.decode(self.masks.rles()[row]),
            coco_mask.decode(other.masks.rles()[other_row]),
        )
        x, y = offset.tolist()
        own, theirs = own[max(-y, 0) :, max(-x, 0) :], theirs[max(y, 0) :, max(x, 0) :]
        height, width = np.minimum(own.shape, theirs.shape)
        shared = np.count_nonzero(own[:height, :width] & theirs[:height, :width])
        return shared / max(self.masks.area[row] + other.masks.area[other_row] - shared, 1)


def _bounds(box: Sequence[float]) -> list[float]:
    if len(box) == 5:  # the angle's unit is not known yet, so a square of the same area stands in
        x, y, half = box[0], box[1], abs(box[2] * box[3]) ** 0.5 / 2
        return [x - half, y - half, x + half, y + half]
    return [min(box[::2]), min(box[1::2]), max(box[::2]), max(box[1::2])]


def _box_overlaps(box: Floats, others: Floats) -> Floats:
    low: Floats = np.maximum(box[:2], others[:, :2])
    high: Floats = np.minimum(box[2:], others[:, 2:])
    shared: Floats = (high - low).clip(0).prod(axis=1)
    union: Floats = (box[2:] - box[:2]).prod() + (others[:, 2:] - others[:, :2]).prod(axis=1) - shared
    return shared / np.maximum(union, 1e-9)
