"""What the drawing of each kind of prediction offers."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...arrays import Floats
from ...datasets.model import Labels
from ...report import Report
from ...tasks import Task
from .shapes import Outline, Overlay, Shape, Window, crowds_on, ships_on
from .svg import SHIP_BYTES, Budget, SvgOverlay, ships_for_each


class ImageToDraw(NamedTuple):
    report: Report
    image: int  # its index among the test images
    name: str
    threshold: float | None = None  # the lowest score that is drawn; None draws all


class Drawing(ABC):
    task_class: type[Task]  # it draws the tasks of this class
    has_scores: bool  # whether a threshold changes what is drawn and counted
    default_threshold_name: str = ""
    counting: str  # how errors are counted, to follow the words "Errors are counted"
    viewer_hint: str = ""  # what only an enlarged image shows
    summary_meaning: str  # a sentence on what `summary` gives

    def default_threshold(self, report: Report) -> float | None:
        """The one at which `report.errors()` counts."""
        return None

    @abstractmethod
    def overlay(self, wanted: ImageToDraw, labels: Labels) -> Overlay:
        """Every shape, exactly."""

    @abstractmethod
    def svg_overlays(self, wanted: Sequence[ImageToDraw], labels: Labels) -> list[SvgOverlay]:
        """The overlays of one page, simplified as far as the page's budget needs. Counts stay exact."""

    @abstractmethod
    def outlines(self, wanted: ImageToDraw, labels: Labels, window: Window, share: float) -> list[Outline]:
        """What a figure shows in the window, bottom first. It may cost this share of a figure's budget."""

    @abstractmethod
    def label_outlines(
        self, wanted: ImageToDraw, labels: Labels, window: Window, share: float
    ) -> list[Outline]:
        """The same, of the labels alone."""

    @abstractmethod
    def marks(self, wanted: ImageToDraw, labels: Labels) -> tuple[Floats, Floats]:
        """Where something is drawn, as rows of left, top, right and bottom; and the errors in each box."""

    @abstractmethod
    def summary(self, counts: Mapping[str, int]) -> dict[str, str]:
        """One image's counts in a few characters, by their short names."""

    @abstractmethod
    def label_shape(self, labels: Labels, row: int) -> Shape:
        """One ship, to draw with no predictions."""

    def svg_labels(self, images: Sequence[int], labels: Labels) -> list[SvgOverlay]:
        """The labels alone, for the images of one page."""
        ships = [ships_on(labels, image) for image in images]
        limits = ships_for_each([len(rows) for rows in ships])
        budget = Budget.of_a_page(less_bytes=SHIP_BYTES * sum(limits))
        return [
            SvgOverlay(
                len(rows),
                [budget.draw(self.label_shape(labels, row)) for row in rows[:limit]],
                crowds=[budget.draw(crowd) for crowd in crowds_on(labels, image)],
            )
            for image, rows, limit in zip(images, ships, limits, strict=True)
        ]
