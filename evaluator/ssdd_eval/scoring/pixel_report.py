"""Scores a ship-or-background mask of each image, pixel by pixel."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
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
    whole_file: ShipPixels | None = None  # where these are its masks of one part of the test images

    def _contents(self) -> Iterator[bytes]:
        return (bitmap.to_bytes() for bitmap in (self.whole_file or self).bitmaps)


@lru_cache(maxsize=4)
def labelled_pixels(split: Split) -> list[Bitmap]:
    """The union of each image's labelled masks. Crowd regions are ships' pixels too."""
    labels = split.labels["segm"]
    assert isinstance(labels.shapes, Masks)
    counts, image = labels.shapes.counts, labels.image
    if (crowds := labels.crowds) and isinstance(crowds.shapes, Masks):
        counts, image = [*counts, *crowds.shapes.counts], np.concatenate([image, crowds.image])
    return unite(Masks.from_counts(counts, split.size[image]), image, split.size)


def count_pixels(predicted: Sequence[Bitmap], split: Split) -> Ints:
    """Right, false and missed pixels, as [count, image]."""
    counts = np.zeros((len(COUNTS), len(predicted)), np.int64)
    for image, (bitmap, label) in enumerate(zip(predicted, labelled_pixels(split), strict=True)):
        right = bitmap.shared_area(label) if label.area else 0
        counts[:, image] = right, bitmap.area - right, label.area - right
    return counts


class PixelReport(Report):
    """Every metric pools the pixels of a subset's images, so a large ship weighs more than a small one."""

    def __init__(
        self, predictions: ShipPixels, dataset: Dataset, metrics: Mapping[str, Metric], resamples: int
    ) -> None:
        super().__init__(predictions, dataset, "segm", metrics, resamples)
        self._bitmaps, self._counts = predictions.bitmaps, predictions.counts
        self._labelled = labelled_pixels(dataset.test)  # kept, for a process that only draws the report
        # The counts, and then all pixels, as [count, image].
        self._table = np.vstack([self._counts, dataset.test.size.prod(axis=1)])
        self._resampled: dict[str, dict[str, Floats]] = {}  # by subset and metric
        for name, images in dataset.subsets.items():
            values = _metrics(self._table[:, images].sum(axis=1, keepdims=True))
            self.subsets[name] = {
                key: None if np.isnan(one) else float(one) for key, (one,) in values.items()
            }
        self._add_intervals()

    def errors(self) -> dict[str, dict[str, int]]:
        return {
            name: dict(zip(COUNTS, self._counts[:, images].sum(axis=1).tolist(), strict=True))
            for name, images in self._dataset.subsets.items()
        }

    def tallies(self, threshold: float | None = None) -> dict[str, Ints]:
        """Pixels have no scores, so the threshold changes nothing."""
        return dict(zip(COUNTS, self._counts, strict=True))

    def image_losses(self, subset: str) -> Floats:
        right, false, missed = counts = self._counts * self._dataset.subsets[subset]
        return (false + missed) / counts.sum() if (right + missed).any() else np.zeros(len(right))

    def overlay(self, image_name: str) -> dict[str, Any]:
        """One image's `predicted` and `labelled` pixels, each as a `Bitmap`."""
        image = self._dataset.test.names.index(image_name)
        return {"predicted": self._bitmaps[image], "labelled": self._labelled[image]}

    def hold_reason(self) -> str | None:
        dataset, iou = self._dataset, self.subsets[self._judged_subset]["IoU"]
        judged = dataset.subsets[self._judged_subset]
        if not iou or judged[dataset.labels("segm").image].sum() < FEWEST_SHIPS:
            return None
        images = compress(zip(self._bitmaps, self._labelled, strict=True), judged)
        pairs = [(predicted, labelled) for predicted, labelled in images if labelled.area]
        return copied_from_labels(pairs, iou, SSDD_LIMITS if dataset.is_ssdd else OTHER_LIMITS)

    def _resample(self, subset: str, metric_key: str, resamples: int) -> Floats:
        table = self._table[:, self._dataset.subsets[subset]]
        if not table.size:
            return np.full(resamples, np.nan)
        if subset not in self._resampled:
            drawn = times_drawn(self._label_hash, table.shape[1], resamples)
            self._resampled[subset] = _metrics(np.einsum("ci,ir->cr", table, drawn))
        return self._resampled[subset][metric_key]

    def _image_weights(self, subset: str, metric_key: str) -> Ints:
        right, _, missed = self._counts[:, self._dataset.subsets[subset]]
        return right + missed


def _metrics(totals: Ints) -> dict[str, Floats]:
    """For each column of right, false, missed and all pixels. They are NaN where there is no ship."""
    right, false, missed, pixels = np.where(totals[0] + totals[2] > 0, totals, np.nan)
    iou = right / (right + false + missed)
    right_background = pixels - right - false - missed
    # Where neither side has any background, the two agree on it fully.
    background_iou = np.where(pixels == right, 1.0, right_background / np.maximum(pixels - right, 1))
    return {
        "IoU": iou,
        "mIoU": (iou + background_iou) / 2,
        "Dice": 2 * right / (2 * right + false + missed),
        "precision": right / np.maximum(right + false, 1),
        "recall": right / (right + missed),
    }
