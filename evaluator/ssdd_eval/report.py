"""The scores of one prediction file, and the views of them that pages and commands show."""

from functools import cached_property
from typing import Any

from .arrays import Floats, Ints
from .datasets.model import Dataset
from .detections import Detections
from .errors import SSDDError
from .protocol import PROTOCOL_VERSION
from .scoring.closeness import too_close_to_labels
from .scoring.coco_metrics import AT_75, CocoCurves
from .scoring.matching import match
from .scoring.outcomes import TALLIES, Outcomes
from .scoring.resampling import resampled_ap
from .scoring.subset_curve import SubsetCurve
from .statistics.differences import Estimate
from .statistics.resamples import interval


class Report:
    """`subsets[subset][metric]` is a fraction, or None where there is no ship to find."""

    def __init__(self, detections: Detections, dataset: Dataset, resamples: int) -> None:
        self.task = detections.task
        self.read_as = detections.reading.description
        self.warnings = detections.warnings
        self.subsets: dict[str, dict[str, Any]] = {}
        self.resampled: dict[str, Floats] = {}
        self._dataset = dataset
        self._label_hash = dataset.label_hash(self.task)
        self._matches = match(detections)
        self._curves = {name: SubsetCurve(self._matches, images) for name, images in dataset.subsets.items()}
        self._precision: dict[str, Floats] = {}

        coco = CocoCurves(self._matches)
        for name, curve in self._curves.items():
            values, self._precision[name] = coco.scores(dataset.subsets[name])
            self.subsets[name] = metrics = {
                **values,
                "AP50_voc07": curve.voc07(),
                **curve.operating_point()._asdict(),
            }
            if resamples:
                self.resampled[name] = resampled_ap(curve, dataset.subsets[name], self._label_hash, resamples)
                bounds = interval(self.resampled[name])
                metrics["AP_ci"] = list(bounds) if bounds else None

    def __repr__(self) -> str:
        return f"<Report {self.task}: AP {self.subsets['all']['AP']}>"

    @property
    def score_range(self) -> tuple[float, float]:
        """The lowest and the highest score, or 0 and 1 if there is no detection."""
        score = self._matches.detections.score
        return (float(score[-1]), float(score[0])) if len(score) else (0.0, 1.0)

    def estimate(self, subset: str) -> Estimate:
        """The ranking metric, for a paired test."""
        return Estimate(self.subsets[subset]["AP"], self.resampled[subset])

    def to_dict(self) -> dict[str, Any]:
        return {
            "task": self.task,
            "read_as": self.read_as,
            "warnings": list(self.warnings),
            "subsets": {name: dict(metrics) for name, metrics in self.subsets.items()},
            "errors": self.errors(),
            "detections": len(self._matches.detections),
            "dataset": self._dataset.name,
            "labels": self._label_hash,
            "protocol": PROTOCOL_VERSION,
        }

    def errors(self) -> dict[str, dict[str, int]]:
        """Counts of each outcome in each subset, at IoU 0.5 and that subset's best-F1 threshold."""
        return {
            name: dict(zip(TALLIES, self._tally(name)[images].sum(axis=0).tolist(), strict=True))
            for name, images in self._dataset.subsets.items()
        }

    def image_errors(self, threshold: float | None = None) -> dict[str, dict[str, int]]:
        """The same counts for each image, at a score threshold: by default the whole split's best-F1 one."""
        names = self._dataset.test.names
        tally = self._tally("all") if threshold is None else self._outcomes.tally(threshold, len(names))
        rows = zip(names, tally.tolist(), strict=True)
        return {name: dict(zip(TALLIES, counts, strict=True)) for name, counts in rows}

    def tallies(self, threshold: float) -> dict[str, Ints]:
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
        judged = "unseen" if "unseen" in self.subsets else "all"
        return too_close_to_labels(self._matches, self._dataset.subsets[judged], self.subsets[judged])

    def check_comparable(self, other: "Report") -> None:
        """Raises SSDDError unless the two were scored on the same ships, subsets and resamples."""
        if self.task != other.task:
            raise SSDDError(f"The reports are of different tasks, {self.task} and {other.task}.")
        if self._label_hash != other._label_hash:
            raise SSDDError("The reports were scored against different labels. Score both on one dataset.")
        if self._dataset.version(self.task) != other._dataset.version(self.task):
            raise SSDDError("The reports have different subsets. Score both on one dataset.")
        counts = [len(report.resampled.get("all", ())) for report in (self, other)]
        if counts[0] != counts[1] or not counts[0]:
            raise SSDDError(
                f"The reports have {counts[0]} and {counts[1]} resamples. "
                "Score both with the same bootstrap, of 1 or more."
            )

    @cached_property
    def _outcomes(self) -> Outcomes:
        return Outcomes(self._matches)

    def _tally(self, subset: str) -> Ints:
        return self._outcomes.tally(self.subsets[subset]["F1_threshold"], len(self._dataset.test.names))
