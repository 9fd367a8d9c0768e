"""Scores a ship-or-background mask of each image, pixel by pixel."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress
from typing import Any

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..datasets.model import Dataset, Split
from ..geometry.bitmaps import Bitmap, unite
from ..geometry.masks import Masks
from ..metrics import Metric
from ..predictions import Predictions, Reading
from ..report import Report
from ..statistics.resamples import times_drawn
from .pixel_copies import FEWEST_SHIPS, OTHER_LIMITS, SSDD_LIMITS, copied_from_labels

COUNTS = RIGHT, FALSE, MISSED = ("right_pixels", "false_pixels", "missed_pixels")


@dataclass(frozen=True, eq=False)
class ShipPixels(Predictions):
    """The pixels that were predicted to be ship, in each test image."""

    task: str
    label_hash: str
    bitmaps: Sequence[Bitmap]
    counts: Ints  # right, false and missed pixels, as [count, image]
    reading: Reading
    warnings: list[str]


@lru_cache(maxsize=4)
def labelled_pixels(split: Split) -> list[Bitmap]:
    """The union of each image's labelled masks."""
    labels = split.labels["segm"]
    assert isinstance(labels.shapes, Masks)
    return unite(labels.shapes, labels.image, split.size)


def count_pixels(predicted: Sequence[Bitmap], split: Split) -> Ints:
    """Right, false and missed pixels, as [count, image]."""
    counts = np.zeros((len(COUNTS), len(predicted)), np.int64)
    for image, (bitmap, label) in enumerate(zip(predicted, labelled_pixels(split), strict=True)):
        right = bitmap.shared_area(label)
        counts[:, image] = right, bitmap.area - right, label.area - right
    return counts


class PixelReport(Report):
    """Every metric pools the pixels of a subset's images, so a large ship weighs more than a small one."""

    def __init__(
        self, predictions: ShipPixels, dataset: Dataset, ranking_metric: Metric, resamples: int
    ) -> None:
        super().__init__(predictions, dataset, ranking_metric)
        self._bitmaps, self._counts = predictions.bitmaps, predictions.counts
        pixels = dataset.test.size.prod(axis=1)
        for name, totals in self.errors().items():
            images = dataset.subsets[name]
            self.subsets[name] = _metrics(*totals.values(), pixels=int(pixels[images].sum()))
            if resamples:
                self._set_resampled(name, self._resampled_iou(images, resamples))

    def errors(self) -> dict[str, dict[str, int]]:
        return {
            name: dict(zip(COUNTS, self._counts[:, images].sum(axis=1).tolist(), strict=True))
            for name, images in self._dataset.subsets.items()
        }

    def tallies(self, threshold: float | None = None) -> dict[str, Ints]:
        """Pixels have no scores, so the threshold changes nothing."""
        return dict(zip(COUNTS, self._counts, strict=True))

    def overlay(self, image_name: str) -> dict[str, Any]:
        """One image's `predicted` and `labelled` pixels, each as a `Bitmap`."""
        image = self._dataset.test.names.index(image_name)
        return {"predicted": self._bitmaps[image], "labelled": labelled_pixels(self._dataset.test)[image]}

    def hold_reason(self) -> str | None:
        dataset, iou = self._dataset, self.subsets[self._judged_subset]["IoU"]
        judged = dataset.subsets[self._judged_subset]
        if not iou or judged[dataset.labels("segm").image].sum() < FEWEST_SHIPS:
            return None
        images = compress(zip(self._bitmaps, labelled_pixels(dataset.test), strict=True), judged)
        pairs = [(predicted, labelled) for predicted, labelled in images if labelled.area]
        return copied_from_labels(pairs, iou, SSDD_LIMITS if dataset.is_ssdd else OTHER_LIMITS)

    def _resampled_iou(self, images: Bools, resamples: int) -> Floats:
        """NaN in a resample that drew no ship."""
        iou = np.full(resamples, np.nan)
        if images.any():
            drawn = times_drawn(self._label_hash, int(images.sum()), resamples)
            right, false, missed = np.einsum("ci,ir->cr", self._counts[:, images], drawn)
            np.divide(right, right + false + missed, out=iou, where=right + missed > 0)
        return iou


def _metrics(right: int, false: int, missed: int, *, pixels: int) -> dict[str, float | None]:
    if not right + missed:
        return dict.fromkeys(("IoU", "mIoU", "Dice", "precision", "recall"))
    iou = right / (right + false + missed)
    right_background = pixels - right - false - missed
    # Where neither side has any background, the two agree on it fully.
    background_iou = right_background / (pixels - right) if pixels > right else 1.0
    return {
        "IoU": iou,
        "mIoU": (iou + background_iou) / 2,
        "Dice": 2 * right / (2 * right + false + missed),
        "precision": right / (right + false) if right else 0.0,
        "recall": right / (right + missed),
    }
