"""The report of a task in which each ship is found by a detection of its own."""

from functools import cached_property
from typing import Any

from ..arrays import Floats, Ints
from ..datasets.model import Dataset
from ..detections import Detections
from ..metrics import Metric
from ..report import Report
from .closeness import too_close_to_labels
from .coco_metrics import AT_75, CocoCurves
from .matching import match
from .outcomes import TALLIES, Outcomes
from .resampling import resampled_ap
from .subset_curve import SubsetCurve


class DetectionReport(Report):
    def __init__(
        self, detections: Detections, dataset: Dataset, ranking_metric: Metric, resamples: int
    ) -> None:
        super().__init__(detections, dataset, ranking_metric)
        self._matches = match(detections)
        self._curves = {name: SubsetCurve(self._matches, images) for name, images in dataset.subsets.items()}
        self._precision: dict[str, Floats] = {}

        coco = CocoCurves(self._matches)
        for name, curve in self._curves.items():
            values, self._precision[name] = coco.scores(dataset.subsets[name])
            self.subsets[name] = {**values, "AP50_voc07": curve.voc07(), **curve.operating_point()._asdict()}
            if resamples:
                self._set_resampled(
                    name, resampled_ap(curve, dataset.subsets[name], self._label_hash, resamples)
                )

    @property
    def score_range(self) -> tuple[float, float]:
        """The lowest and the highest score, or 0 and 1 if there is no detection."""
        score = self._matches.detections.score
        return (float(score[-1]), float(score[0])) if len(score) else (0.0, 1.0)

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "detections": len(self._matches.detections)}

    def errors(self) -> dict[str, dict[str, int]]:
        """Counts of each outcome in each subset, at IoU 0.5 and that subset's best-F1 threshold."""
        return {
            name: dict(zip(TALLIES, self._tally(name)[images].sum(axis=0).tolist(), strict=True))
            for name, images in self._dataset.subsets.items()
        }

    def tallies(self, threshold: float | None = None) -> dict[str, Ints]:
        """The same counts as arrays over the test images, by kind."""
        table = self._outcomes.tally(threshold, len(self._dataset.test.names))
        return dict(zip(TALLIES, table.T, strict=True))

    def curves(self) -> dict[str, dict[str, list[float]]]:
        """Precision at recall 0, 0.01 … 1: at IoU 0.50, at 0.75, and the mean over all ten thresholds."""
        curves: dict[str, dict[str, list[float]]] = {name: {} for name in self._curves}
        for name, curve in self._curves.items():
            if curve.ships:
                table = self._precision[name]
                lines = {"0.50": table[0], "0.75": table[AT_75], "mean": table.mean(axis=0)}
                curves[name] = {key: line.tolist() for key, line in lines.items()}
        return curves

    def overlay(self, image_name: str) -> dict[str, Any]:
        """One image's `detections`, best first, to draw.

        Each has its `row` in `shapes`, its `score`, `iou` and `outcome`, and the row of the `ship` that it
        found, or None. A mask's outline is left for the caller to ask for, since it can take long.
        """
        return self._outcomes.overlay(self._dataset.test.names.index(image_name))

    def prepare_to_draw(self) -> None:
        """Does at once that part of drawing whose cost grows with the file. The results are kept."""
        _ = self._outcomes, self._matches.detections.shapes.bounds

    def hold_reason(self) -> str | None:
        """Why these predictions cannot have come from a detector, or None if they can."""
        judged = self._judged_subset
        return too_close_to_labels(self._matches, self._dataset.subsets[judged], self.subsets[judged])

    @cached_property
    def _outcomes(self) -> Outcomes:
        return Outcomes(self._matches)

    def _tally(self, subset: str) -> Ints:
        return self._outcomes.tally(self.subsets[subset]["F1_threshold"], len(self._dataset.test.names))
