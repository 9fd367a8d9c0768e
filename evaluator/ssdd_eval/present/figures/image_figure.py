"""The figure of the labels beside each method: its images, its runs, and its caption."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...datasets.model import Dataset
from ...datasets.names import choose
from ...errors import DatasetError, SSDDError
from ...report import Report
from ...statistics.shares import image_shares
from ...tasks import Task
from ..methods import Method, Run, labels, quoted
from ..notation import TEXT, detection_score
from ..overlays import ImageToDraw, Outline, Window, drawing_for, ships_on
from ..worst_images import largest_shares_first, typical_run, worst_first, written_share
from . import windows
from .figure import Figure
from .panels import (
    COLUMN_WIDTH,
    IMAGE_ASPECT,
    NARROWEST_IMAGE,
    PAGE_HEIGHT,
    Heading,
    ImagePanel,
    ImagePanels,
    ImageRow,
    check_subset,
    check_width,
    columns_for,
)

MOST_PANELS = 60
USUAL_IMAGES = 4  # if no number is given, and they fit a page
TEXT_INCHES = 0.4  # about what is written above and under a panel
PIXELS_AN_INCH = 300


class _DrawnRun(NamedTuple):
    name: str
    method: Method
    run: Run
    report: Report
    threshold: float | None


def _scored_here(run: Run) -> Report:
    if run.scored is None:
        raise SSDDError(
            f"Drawing {quoted(run.source)} needs its predictions, and not only its scores. "
            "Give its file, or give the dataset to `Client.run`."
        )
    return run.scored


def draw_images(
    task: Task,
    dataset: Dataset,
    methods: Sequence[Method],
    report_of: Callable[[Run], Report] = _scored_here,
    *,
    images: Sequence[str | int] = (),
    worst: int | None = None,
    differences: int | None = None,
    subset: str = "all",
    width: float = COLUMN_WIDTH,
    zoom: bool = True,
    read_image: Callable[[str], bytes] | None = None,
) -> Figure:
    """For each image, a panel of its labels and a panel for each method's typical run.

    `report_of` is asked for those runs alone, or for every run if the images are chosen by `differences`.
    """
    check_width(width)
    check_subset(subset, list(dataset.subsets))
    if any(run.report["labels"] != task.label_hash(dataset) for method in methods for run in method.runs):
        raise SSDDError("The runs were scored against other labels than this dataset's. Give their dataset.")
    if read_image is None and not any(map(dataset.has_image, dataset.test.names)):
        raise DatasetError(
            f"The dataset {dataset.name} has labels but no image files, so it cannot be drawn."
        )
    columns = columns_for(len(methods) + 1, width, NARROWEST_IMAGE)
    named = list(dict.fromkeys(_test_image(dataset, image) for image in images))
    count = _image_count(named, worst, differences, len(methods), columns, width)

    drawing, drawn = drawing_for(task), []
    for name, method in zip(labels(methods), methods, strict=True):
        report = report_of(run := typical_run(task, method))
        drawn.append(_DrawnRun(name, method, run, report, drawing.default_threshold(report)))

    where = "test images" if subset == "all" else f"images of the subset {subset}"
    notes: dict[int, str] = {}
    if named:
        chosen, which = named, "chosen test images"
    elif differences:
        chosen, notes = _most_different(task, dataset, drawn, report_of, subset, count)
        pair = f"{task.ranking_metric.key} of {drawn[0].name} minus that of {drawn[1].name}"
        which = f"the {where} with the largest shares, either way, of the {pair}"
    else:
        chosen, which = _worst(task, dataset, drawn, subset)[:count], f"the {where} with the most errors"
    if not chosen:
        raise SSDDError(f"There is nothing to draw: the subset {subset} has no images.")

    rows = _Rows(task, dataset, drawn, read_image or dataset.read_image, width / columns, zoom)
    rows.add(chosen, notes, with_found_ships=bool(differences))
    headings = [Heading("Labels"), *(Heading(one.name, _threshold_note(one)) for one in drawn)]
    content = ImagePanels(headings, rows.rows, rows.legend(), rows.notes(), columns)
    return Figure(_caption(task, drawn, which, rows), width, content)


def _test_image(dataset: Dataset, image: str | int) -> int:
    try:
        return int(choose([image], dataset.test.names, "", "test").argmax())
    except DatasetError:
        example = f"Choose test images, such as {dataset.test.names[0]}."
    try:
        choose([image], dataset.train.names, "", "training")
    except DatasetError:
        raise DatasetError(
            f"The dataset {dataset.name} has no image {quoted(str(image))}. {example}"
        ) from None
    raise DatasetError(
        f"{quoted(str(image))} is a training image, and only test images are scored. {example}"
    )


def _image_count(
    named: Sequence[int], worst: int | None, differences: int | None, methods: int, columns: int, width: float
) -> int:
    given = [count for count in (len(named) or None, worst, differences) if count is not None]
    if len(given) > 1:
        raise SSDDError("Choose the images in one way: by name, the worst, or the largest differences.")
    if differences is not None and methods != 2:
        raise SSDDError(f"Differences are between two methods, and these are {methods}.")
    most = MOST_PANELS // (methods + 1)
    if not most:
        raise SSDDError(
            f"A figure holds up to {MOST_PANELS} panels: the labels, and {MOST_PANELS - 1} methods."
        )
    if not given:
        inches_an_image = math.ceil((methods + 1) / columns) * (width / columns / IMAGE_ASPECT + TEXT_INCHES)
        return min(max(int(0.85 * PAGE_HEIGHT / inches_an_image), 1), USUAL_IMAGES, most)
    if not 1 <= given[0] <= most:
        raise SSDDError(
            f"A figure holds up to {MOST_PANELS} panels, and each image takes {methods + 1}: its labels, and "
            f"one for each method. Choose 1 to {most} images, not {given[0]}."
        )
    return given[0]


def _worst(task: Task, dataset: Dataset, drawn: Sequence[_DrawnRun], subset: str) -> list[int]:
    """By the errors of all methods together, so that the choice favours none."""
    tallies = [one.report.tallies(one.threshold) for one in drawn]
    totals = {key: np.sum([own[key] for own in tallies], axis=0) for key in tallies[0]}
    return worst_first(totals, [count for count in task.counts if count.is_error], dataset.subsets[subset])


def _most_different(
    task: Task,
    dataset: Dataset,
    drawn: Sequence[_DrawnRun],
    report_of: Callable[[Run], Report],
    subset: str,
    count: int,
) -> tuple[list[int], dict[int, str]]:
    """The images, and each one's share in words."""
    a, b = ([one.report if run is one.run else report_of(run) for run in one.method.runs] for one in drawn)
    shares, metric = image_shares(a, b, subset), task.ranking_metric
    images = largest_shares_first(shares, dataset.subsets[subset])[:count]
    if not images:
        raise SSDDError(f"The two methods do not differ in {metric.key} on any image of the subset {subset}.")
    return images, {image: f"Δ{metric.key} {written_share(metric, shares[image])}" for image in images}


class _Rows:
    """Makes each image's panels, and keeps what the legend and the caption must say about them."""

    def __init__(
        self,
        task: Task,
        dataset: Dataset,
        drawn: Sequence[_DrawnRun],
        read_image: Callable[[str], bytes],
        panel_inches: float,
        zoom: bool,
    ) -> None:
        self.task, self.test, self.drawn, self.read_image = task, dataset.test, drawn, read_image
        self.drawing, self.labels = drawing_for(task), task.labels(dataset)
        self.panel_inches, self.zoom = panel_inches, zoom
        self.rows: list[ImageRow] = []
        self.is_cropped = self.has_details = False

    def add(self, images: Sequence[int], notes: dict[int, str], with_found_ships: bool) -> None:
        for image in images:
            windows.check_size(self.test.names[image], tuple(self.test.size[image].tolist()))
        share = 1 / (len(images) * (len(self.drawn) + 1))
        self.rows += [self._row(image, notes.get(image, ""), share, with_found_ships) for image in images]

    def _row(self, image: int, note: str, share: float, with_found_ships: bool) -> ImageRow:
        name, size = self.test.names[image], tuple(self.test.size[image].tolist())
        wanted = [ImageToDraw(one.report, image, name, one.threshold) for one in self.drawn]
        window = whole = Window(0, 0, *size)
        heading = [name]
        if self.zoom:
            ships = self.labels.shapes.bounds[:, ships_on(self.labels, image)]
            marks, errors = zip(*(self.drawing.marks(one, self.labels) for one in wanted), strict=True)
            window, is_detail = windows.choose_window(
                size, ships, np.hstack(marks), np.hstack(errors), 72 * self.panel_inches
            )
            self.is_cropped |= window != whole
            self.has_details |= is_detail
            heading = [f"{name}, detail" if is_detail else name]

        panels = [ImagePanel(self.drawing.label_outlines(wanted[0], self.labels, window, share), {})]
        for one in wanted:
            outlines = self.drawing.outlines(one, self.labels, window, share)
            outlines = [outline for outline in outlines if with_found_ships or outline.kind != "found"]
            counts = {key: int(tally[image]) for key, tally in one.report.tallies(one.threshold).items()}
            panels.append(ImagePanel(outlines, self.drawing.summary(counts)))
        longest = round(PIXELS_AN_INCH * self.panel_inches)
        pixels = windows.crop(name, self.read_image(name), size, window, longest)
        return ImageRow([*heading, note] if note else heading, window, pixels, panels)

    @property
    def _outlines(self) -> list[Outline]:
        return [outline for row in self.rows for panel in row.panels for outline in panel.outlines]

    def legend(self) -> dict[str, str]:
        """Only the kinds that are drawn. Labels need no entry, since their panel has a heading."""
        titles = {count.key: count.title for count in self.task.counts} | {
            "found": "Labels of found ships",
            "crowd": "Crowd regions",
        }
        kinds = {outline.kind for outline in self._outlines}
        return {kind: title for kind, title in titles.items() if kind in kinds}

    def notes(self) -> list[str]:
        sentences = []
        if any(len(one.method.runs) > 1 for one in self.drawn):
            sentences.append("Of several runs, the median is shown.")
        if self.has_details:
            sentences.append("Numbers are for the whole image.")
        if not all(outline.exact for outline in self._outlines):
            sentences.append("Some shapes are simplified.")
        return sentences


def _threshold_note(one: _DrawnRun) -> str:
    return "" if one.threshold is None else f"score ≥ {detection_score(one.threshold)}"


def _caption(task: Task, drawn: Sequence[_DrawnRun], which: str, rows: _Rows) -> str:
    metric, drawing = task.ranking_metric, rows.drawing
    sentences = [f"The labels and each method's {task.shapes}, on {which}."]
    given, own = [], []  # thresholds, in words
    for one in drawn:
        if (runs := len(one.method.runs)) > 1:
            value = TEXT.value(metric, one.run.report["subsets"]["all"][metric.key])
            sentences.append(
                f"{one.name} is shown by the median of its {runs} runs: "
                f"{one.run.source}, with {metric.key} {value}."
            )
        if (threshold := one.run.report.get("threshold")) is not None:
            given.append(f"{detection_score(threshold)} for {one.name}")
        elif one.threshold is not None:
            own.append(f"{detection_score(one.threshold)} for {one.name}")
    if own:
        best = drawing.default_threshold_name
        sentences.append(f"The score threshold is that of {best} on all test images: {', '.join(own)}.")
    if given:
        sentences.append(f"The score threshold is set to {', '.join(given)}.")
    sentences.append(drawing.summary_meaning)
    if rows.is_cropped:
        sentences.append("The images are cropped.")
    if rows.has_details:
        sentences.append("A detail is the part of its image with the most errors.")
    return " ".join(sentences)
