"""The report of a task in which each ship is found by a detection of its own."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..datasets.model import Dataset
from ..detections import Detections
from ..metrics import Metric
from ..report import Report
from .closeness import too_close_to_labels
from .coco_metrics import AP_PARTS, coco_curves, coco_scores
from .curves import SubsetCurve
from .losses import ap_lost_by_image
from .matching import AT_50, AT_75, match
from .outcomes import Outcomes
from .resampling import resampled_ap, ships_by_image
from .voc_metric import voc07_aps


class DetectionReport(Report):
    def __init__(
        self,
        detections: Detections,
        dataset: Dataset,
        label_kind: str,
        metrics: Mapping[str, Metric],
        resamples: int,
    ) -> None:
        super().__init__(detections, dataset, label_kind, metrics, resamples)
        self._detections = detections
        self._matches = match(detections, dataset.size_edges(label_kind))
        self._coco_curves = coco_curves(self._matches)
        self._precision: dict[str, Floats] = {}  # of the subsets that have a ship
        self._resampled: dict[tuple[bytes, int], Floats] = {}  # by a subset's images and size range

        curves = {name: SubsetCurve(self._matches, images) for name, images in dataset.subsets.items()}
        given = detections.reading.threshold
        self._threshold = curves["all"].best_threshold() if given is None else given
        if len(detections.as_read) and not detections.as_read.count_at(given):
            highest = detections.as_read.score[0]
            self.warnings = [
                *self.warnings,
                f"No detection reaches the threshold of {given:g}. The highest score is {highest:g}.",
            ]
        subsets = dataset.subsets.values()
        coco = coco_scores(self._matches, self._coco_curves, subsets)
        voc = voc07_aps(self._matches, subsets)
        for (name, curve), scores, voc07_ap in zip(curves.items(), coco, voc, strict=True):
            self.subsets[name] = {
                **scores.metrics,
                "AP50_voc07": voc07_ap,
                **curve.operating_point(self._threshold)._asdict(),
            }
            if curve.ships:
                self._precision[name] = scores.precision
        self._add_intervals()

    @property
    def score_range(self) -> tuple[float, float]:
        score = self._detections.score
        return (float(score[-1]), float(score[0])) if len(score) else super().score_range

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "detections": len(self._detections.as_read)}

    def errors(self) -> dict[str, dict[str, int]]:
        """At IoU 0.5 and the score threshold of all subsets. The ships that are `found` equal the `hits`."""
        errors, tallies = {}, self.tallies(self._threshold)
        for name, images in self._dataset.subsets.items():
            totals = {key: int(counts[images].sum()) for key, counts in tallies.items()}
            errors[name] = {**totals, "found": totals["hits"]}
        return errors

    def tallies(self, threshold: float | None = None) -> dict[str, Ints]:
        return self._outcomes.tallies(threshold)

    def image_losses(self, subset: str) -> Floats:
        images, ap = self._dataset.subsets[subset], self.subsets[subset]["AP"]
        if ap is None:
            return np.zeros(len(images))
        return ap_lost_by_image(SubsetCurve(self._matches, images), ap, len(images))

    def measure_hits(self, measure: Callable[[Any, Any], Floats]) -> dict[str, Floats]:
        """`measure(detected shapes, their ships' shapes)` for the hits that `errors` counts, by subset."""
        detections, labels = self._detections, self._detections.labels
        ships = np.flatnonzero(self._matches.matched_at_50 < detections.count_at(self._threshold))
        matched, image = self._matches.matched_at_50[ships], labels.image[ships]
        values = measure(detections.shapes.take(matched), labels.shapes.take(ships))
        return {name: values[images[image]] for name, images in self._dataset.subsets.items()}

    def curves(self) -> dict[str, dict[str, list[float]]]:
        """Precision at recall 0, 0.01 … 1: at IoU 0.50, at 0.75, and the mean over all ten thresholds."""
        curves: dict[str, dict[str, list[float]]] = {name: {} for name in self.subsets}
        for name, precision in self._precision.items():
            lines = {"0.50": precision[AT_50], "0.75": precision[AT_75], "mean": precision.mean(axis=0)}
            curves[name] = {key: line.tolist() for key, line in lines.items()}
        return curves

    def overlay(self, image_name: str) -> dict[str, Any]:
        """One image's `detections`, best first, to draw.

        Each has its `row` in `shapes`, its `score`, `iou` and `outcome`, and the row of the `ship` that it
        found, or None. A mask's outline is left for the caller to ask for, since it can take long.
        """
        return self._outcomes.overlay(self._dataset.test.names.index(image_name))

    def prepare_to_draw(self) -> None:
        _ = self._outcomes, self._detections.shapes.bounds

    def hold_reason(self) -> str | None:
        subset, limits = self._judged_subset, self._dataset.hold_limits(self._label_kind)
        images = self._dataset.subsets[subset]
        # At these images' own best threshold, which the entry's owner cannot choose.
        curve = SubsetCurve(self._matches, images)
        metrics = self.subsets[subset] | curve.operating_point(curve.best_threshold())._asdict()
        return too_close_to_labels(self._matches, images, metrics, limits)

    def _resample(self, subset: str, metric_key: str, resamples: int) -> Floats:
        size, thresholds = AP_PARTS[metric_key]
        images = self._dataset.subsets[subset]
        key = images.tobytes(), size  # `unseen` is often the whole split
        if key not in self._resampled:
            self._resampled[key] = resampled_ap(self._matches, self._coco_curves, images, size, resamples)
        return self._resampled[key][thresholds].mean(axis=0)

    def _image_weights(self, subset: str, metric_key: str) -> Ints:
        size, _ = AP_PARTS[metric_key]
        return ships_by_image(self._matches, self._dataset.subsets[subset], size)

    @cached_property
    def _outcomes(self) -> Outcomes:
        return Outcomes(self._matches, len(self._dataset.test.names))
