"""Detections as outlines, coloured by their outcome, over the ships that they found or missed."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from ...arrays import Floats
from ...datasets.model import Labels
from ...report import Report
from ...scoring.detection_report import DetectionReport
from ...tasks.detection import F1_THRESHOLD, DetectionTask
from .drawing import Drawing, ImageToDraw
from .shapes import Outline, Overlay, Shape, Window, crowds_on, ships_on
from .svg import DETECTION_BYTES, SHIP_BYTES, Budget, SvgOverlay, ships_for_each

# From a detection's outcome to the key under which a report counts it.
KINDS = {
    "hit": "hits",
    "duplicate": "duplicates",
    "badly_placed": "badly_placed",
    "false_alarm": "false_alarms",
}
# What the masks of a figure may cost. In its smallest panel, that pays for a harbour full of ships.
FIGURE_WORK, FIGURE_NUMBERS = 3_000_000, 480_000


class DetectionDrawing(Drawing):
    task_class = DetectionTask
    has_scores = True
    default_threshold_name = "the best F1"
    counting = "at IoU 0.5 and one score threshold for all subsets"
    viewer_hint = "A found ship’s label is dotted white."
    summary_meaning = "TP counts the hits at IoU 0.5, FP the other detections, and FN the missed ships."

    def default_threshold(self, report: Report) -> float | None:
        return report.subsets["all"][F1_THRESHOLD.key]

    def label_shape(self, labels: Labels, row: int) -> Shape:
        return Shape("label", labels.shapes, row, polygon=labels.polygons[row] if labels.polygons else None)

    def overlay(self, wanted: ImageToDraw, labels: Labels) -> Overlay:
        return _overlay(wanted, labels)[0]

    def outlines(self, wanted: ImageToDraw, labels: Labels, window: Window, share: float) -> list[Outline]:
        overlay = self.overlay(wanted, labels)
        ships = [self.label_shape(labels, ship.row)._replace(kind=ship.kind) for ship in overlay.ships]
        return _outlines_in(
            window, crowds_on(labels, wanted.image) + ships + overlay.predictions[::-1], share
        )

    def label_outlines(
        self, wanted: ImageToDraw, labels: Labels, window: Window, share: float
    ) -> list[Outline]:
        ships = [self.label_shape(labels, row) for row in ships_on(labels, wanted.image)]
        return _outlines_in(window, crowds_on(labels, wanted.image) + ships, share)

    def marks(self, wanted: ImageToDraw, labels: Labels) -> tuple[Floats, Floats]:
        overlay = self.overlay(wanted, labels)
        shapes = overlay.ships + overlay.predictions
        is_error = [shape.kind not in ("hits", "found") for shape in shapes]
        return np.array([shape.bounds for shape in shapes]).reshape(-1, 4).T, np.array(is_error, float)

    def summary(self, counts: Mapping[str, int]) -> dict[str, str]:
        wrong = sum(counts[kind] for kind in KINDS.values() if kind != "hits")
        return {"TP": f"{counts['hits']:,}", "FP": f"{wrong:,}", "FN": f"{counts['missed']:,}"}

    def svg_overlays(self, wanted: Sequence[ImageToDraw], labels: Labels) -> list[SvgOverlay]:
        """The budget goes to the ships, and then to the detections in order of score.

        So a shape is drawn alike at every threshold, and a slider needs to fetch only the lower scores.
        """
        limits = ships_for_each([len(ships_on(labels, one.image)) for one in wanted])
        made = [_overlay(one, labels, limit) for one, limit in zip(wanted, limits, strict=True)]
        overlays = [overlay for overlay, _ in made]
        all_detections = sum(count for _, count in made)
        budget = Budget.of_a_page(less_bytes=SHIP_BYTES * sum(limits) + DETECTION_BYTES * all_detections)

        for_ships = budget.split_off_half()
        drawn = [
            SvgOverlay(one.ship_count, [for_ships.draw(ship) for ship in one.ships], counts=one.counts)
            for one in overlays
        ]
        for one, svg in zip(wanted, drawn, strict=True):
            svg.crowds = [for_ships.draw(crowd) for crowd in crowds_on(labels, one.image)]
        budget.take_back(for_ships)

        detections = [
            (shape, svg) for one, svg in zip(overlays, drawn, strict=True) for shape in one.predictions
        ]
        for shape, svg in sorted(detections, key=lambda pair: pair[0].score or 0, reverse=True):
            svg.predictions.append(budget.draw(shape))
        return drawn


def _outlines_in(window: Window, shapes: Sequence[Shape], share: float) -> list[Outline]:
    """The last shapes are drawn on top, and have the first claim on the budget."""
    budget = Budget(int(share * FIGURE_WORK), int(share * FIGURE_NUMBERS))
    return [budget.outline(shape) for shape in reversed(shapes) if window.meets(shape.bounds)][::-1]


def _overlay(wanted: ImageToDraw, labels: Labels, most_ships: int | None = None) -> tuple[Overlay, int]:
    """The overlay, and the number of the image's detections of any score."""
    assert isinstance(wanted.report, DetectionReport)
    threshold = -math.inf if wanted.threshold is None else wanted.threshold
    outcomes = wanted.report.overlay(wanted.name)
    detections = [
        Shape(KINDS[one["outcome"]], outcomes["shapes"], one["row"], one["score"], one["iou"])
        for one in outcomes["detections"]
        if one["score"] >= threshold and one["outcome"] in KINDS  # not those that a crowd region takes
    ]

    found_at = {one["ship"]: one["score"] for one in outcomes["detections"]}
    rows = ships_on(labels, wanted.image)
    ships = []
    for row in rows[:most_ships]:
        score = found_at.get(row)
        kind = "missed" if score is None or score < threshold else "found"
        ships.append(Shape(kind, labels.shapes, row, score))

    counts = Counter(shape.kind for shape in detections)
    counts["missed"] = len(rows) - counts["hits"]
    return Overlay(len(rows), ships, detections, counts), len(outcomes["detections"])
