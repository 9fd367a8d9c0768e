"""Test images with shapes on them, as parts/scene.html draws them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from django.urls import reverse
from django.utils.safestring import mark_safe

from ssdd_eval import Dataset, Report, SSDDError, with_labels
from ssdd_eval.datasets.model import Labels

from ..errors import TryLater
from ..models import Board, Evaluation
from ..services.results import rebuild_report
from . import names
from .outlines import Budget, draw

# A report's tally, the class of the shapes that it counts, and their name.
ERRORS = {
    "missed": ("missed", "Missed"),
    "false_alarms": ("false_alarm", "False alarms"),
    "badly_placed": ("badly_placed", "Badly placed"),
    "duplicates": ("duplicate", "Duplicates"),
}
OUTCOMES = {"hits": ("hit", "Hits"), **ERRORS}

# What all the shapes of a page may cost, those that its slider fetches included.
PAGE_WORK, PAGE_BYTES, PAGE_SHIPS = 1_500_000, 830_000, 2_400
# The most that a shape's element weighs, if its path is a box or four corners.
DETECTION_BYTES, SHIP_BYTES = 180, 130


@dataclass(frozen=True)
class Frame:
    index: int  # among the test images
    name: str
    width: int
    height: int
    url: str  # empty where the dataset was loaded without pixels


class Shape(NamedTuple):
    kind: str  # a class of the stylesheet
    path: str
    exact: bool  # False where the path is only the shape's box
    score: float | None = None  # a detection's own, or that of the one that found a ship
    iou: float | None = None

    def element(self) -> str:
        classes = self.kind if self.exact else f"{self.kind} simplified"
        score = "" if self.score is None else f' data-score="{self.score!r}"'
        title = (
            "" if self.iou is None else f"<title>Score {names.score(self.score)}, IoU {self.iou:.2f}</title>"
        )
        return f'<path class="{classes}" d="{self.path}"{score}>{title}</path>'


def elements(shapes: Iterable[Shape]) -> str:
    """Written here, because a template's loop takes ten times as long. They hold no user's text."""
    return mark_safe("".join(shape.element() for shape in shapes))


@dataclass
class Scene:
    frame: Frame
    ship_count: int  # with those that are not drawn
    ships: list[Shape] = field(default_factory=list)
    detections: list[Shape] = field(default_factory=list)  # best first

    @property
    def counts(self) -> list[tuple[str, str, int]]:
        found = Counter(shape.kind for shape in self.detections)
        found["missed"] = self.ship_count - found["hit"]
        return [(kind, title, found[kind]) for kind, title in OUTCOMES.values()]

    @property
    def simplified(self) -> int:
        return sum(not shape.exact for shape in self.ships + self.detections)

    @property
    def ships_left_out(self) -> int:
        return self.ship_count - len(self.ships)

    def ship_elements(self) -> str:
        return elements(self.ships)

    def detection_elements(self) -> str:
        return elements(reversed(self.detections))  # the best is drawn last, on top


class Judged(NamedTuple):
    """An image to draw with one entry's detections: those that score `lowest` or more."""

    frame: Frame
    report: Report
    lowest: float


def frames(board: Board, dataset: Dataset, images: Iterable[int]) -> list[Frame]:
    indices = {dataset.test.names[index]: index for index in images}
    stored = board.dataset.images.filter(name__in=indices).values_list("name", "sha256")
    urls = {name: reverse("image", args=[board.dataset.name, digest]) for name, digest in stored}
    made = []
    for name, index in indices.items():
        width, height = dataset.test.size[index].tolist()
        made.append(Frame(index, name, width, height, urls.get(name, "")))
    return made


def labelled(frames: Sequence[Frame], labels: Labels) -> list[Scene]:
    """The ships as they were labelled."""
    ships = _ships_to_draw(frames, labels)
    budget = Budget(PAGE_WORK, PAGE_BYTES - SHIP_BYTES * sum(map(len, ships)))
    scenes = []
    for frame, rows in zip(frames, ships, strict=True):
        scene = Scene(frame, len(_ships_on(frame, labels)))
        for row in rows:
            polygon = labels.polygons[row] if labels.polygons else None
            scene.ships.append(Shape("label", *draw(labels.shapes, row, budget, polygon)))
        scenes.append(scene)
    return scenes


def judged(wanted: Sequence[Judged], labels: Labels) -> list[Scene]:
    """The ships, found or missed, and over them the detections.

    The budget goes to the ships, and then to the detections in order of score. So a shape is drawn alike
    whatever `lowest` is, and the slider needs to fetch only the detections below it.
    """
    overlays = [one.report.overlay(one.frame.name) for one in wanted]
    ships = _ships_to_draw([one.frame for one in wanted], labels)
    detections = [(at, found) for at, overlay in enumerate(overlays) for found in overlay["detections"]]
    budget = Budget(
        PAGE_WORK, PAGE_BYTES - SHIP_BYTES * sum(map(len, ships)) - DETECTION_BYTES * len(detections)
    )
    scenes = [Scene(one.frame, len(_ships_on(one.frame, labels))) for one in wanted]

    for_ships = budget.split_off_half()
    for one, scene, rows, overlay in zip(wanted, scenes, ships, overlays, strict=True):
        found_at = {found["ship"]: found["score"] for found in overlay["detections"]}
        for row in rows:
            score = found_at.get(row)
            kind = "missed" if score is None or score < one.lowest else "ship"
            scene.ships.append(Shape(kind, *draw(labels.shapes, row, for_ships), score))
    budget.take_back(for_ships)

    for at, found in sorted(detections, key=lambda item: -item[1]["score"]):
        if found["score"] >= wanted[at].lowest:
            path, exact = draw(overlays[at]["shapes"], found["row"], budget)
            scenes[at].detections.append(Shape(found["outcome"], path, exact, found["score"], found["iou"]))
    return scenes


def _ships_on(frame: Frame, labels: Labels) -> range:
    return range(*np.searchsorted(labels.image, [frame.index, frame.index + 1]))


def _ships_to_draw(frames: Sequence[Frame], labels: Labels) -> list[range]:
    """Each image's rows. If a page has too many, its most crowded images share what the others leave."""
    ships = [_ships_on(frame, labels) for frame in frames]
    left = PAGE_SHIPS
    for done, at in enumerate(sorted(range(len(ships)), key=lambda at: len(ships[at]))):
        ships[at] = ships[at][: left // (len(ships) - done)]
        left -= len(ships[at])
    return ships


def report_of(evaluation: Evaluation) -> Report:
    """The entry's file, read again. Raises an SSDDError that says why if it cannot be."""
    try:
        return rebuild_report(evaluation)
    except TryLater:
        raise
    except SSDDError as error:
        raise SSDDError(
            f"The images of “{evaluation.submission.method}” cannot be drawn, because its stored file cannot "
            f"be read again. Its scores are not affected. {with_labels(str(error))}"
        ) from error
