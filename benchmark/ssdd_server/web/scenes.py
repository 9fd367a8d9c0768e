"""Test images with shapes on them, as the numbers that parts/scene.html draws."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from django.urls import reverse

from ssdd_eval import Dataset, Report

from ..models import Board, Evaluation
from ..services.results import rebuild_report

Rings = Sequence[Sequence[float]]
# A report's tally, the class of the shapes that it counts, and their name.
ERRORS = {
    "missed": ("missed", "Missed"),
    "false_alarms": ("false_alarm", "False alarms"),
    "badly_placed": ("badly_placed", "Badly placed"),
    "duplicates": ("duplicate", "Duplicates"),
}
OUTCOMES = {"hits": ("hit", "Hits"), **ERRORS}


@dataclass(frozen=True)
class Frame:
    name: str
    width: int
    height: int
    url: str  # empty where the dataset was loaded without pixels


@dataclass(frozen=True)
class Shape:
    kind: str  # a class of the stylesheet
    path: str
    score: float | None = None  # a detection's own, or that of the one that found a ship
    iou: float | None = None


@dataclass(frozen=True)
class Scene:
    frame: Frame
    shapes: list[Shape]

    @property
    def counts(self) -> list[tuple[str, str, int]]:
        found = Counter(shape.kind for shape in self.shapes)
        return [(kind, title, found[kind]) for kind, title in OUTCOMES.values()]


def frames(board: Board, dataset: Dataset, names: Iterable[str]) -> list[Frame]:
    sizes = {name: dataset.test.size[dataset.test.names.index(name)].tolist() for name in names}
    stored = board.dataset.images.filter(name__in=sizes).values_list("name", "sha256")
    urls = {name: reverse("image", args=[board.dataset.name, digest]) for name, digest in stored}
    return [Frame(name, width, height, urls.get(name, "")) for name, (width, height) in sizes.items()]


def names_in(dataset: Dataset, subset: str) -> list[str]:
    return [dataset.test.names[index] for index in np.flatnonzero(dataset.subsets[subset])]


def labelled(frame: Frame, dataset: Dataset, task: str) -> Scene:
    labels = dataset.labels(task)
    ships = np.flatnonzero(labels.image == dataset.test.names.index(frame.name)).tolist()
    outlines = (labels.polygons[ship] if labels.polygons else labels.shapes.outline(ship) for ship in ships)
    return Scene(frame, [Shape("label", _path(rings)) for rings in outlines])


def judged(frame: Frame, report: Report, threshold: float) -> Scene:
    """The ships, found or missed, and over them the detections that score `threshold` or more."""
    overlay = report.overlay(frame.name, threshold)
    ships = [
        Shape("missed" if score is None or score < threshold else "ship", _path(ship["rings"]), score)
        for ship in overlay["ships"]
        for score in [ship["found_at"]]
    ]
    detections = [
        Shape(found["outcome"], _path(found["rings"]), found["score"], found["iou"])
        for found in reversed(overlay["detections"])
    ]
    return Scene(frame, ships + detections)


def report_of(evaluation: Evaluation) -> Report:
    return _recent_report(evaluation, evaluation.submission_id)


@lru_cache(maxsize=4)  # paging through one entry's images reads its file once
def _recent_report(evaluation: Evaluation, submission_id: str) -> Report:
    """A restored database can give an evaluation's number to another submission, so both are the key."""
    return rebuild_report(evaluation)


def _path(rings: Rings) -> str:
    """In relative steps, which take a third of the bytes of a mask's absolute points."""
    parts = []
    for ring in filter(len, rings):
        points = np.reshape(ring, (-1, 2)).round(1)
        steps = "".join(
            f"h{across:g}" if not down else f"v{down:g}" if not across else f"l{across:g} {down:g}"
            for across, down in np.diff(points, axis=0).round(1).tolist()
        )
        parts.append(f"M{points[0, 0]:g} {points[0, 1]:g}{steps}z")
    return "".join(parts)
