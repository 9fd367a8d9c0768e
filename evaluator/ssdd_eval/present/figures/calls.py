"""The Python calls for a paper's figures."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from ...datasets.model import Dataset
from ...reading import File
from ...tasks import Task, find_task
from ..methods import Method, check_comparable, score_methods, warnings_about
from .curve_figure import check_has_curves, plot_curves
from .figure import Figure
from .image_figure import draw_images
from .panels import COLUMN_WIDTH


def plot(
    rows: Mapping[str, Any],
    dataset: Dataset | None = None,
    task: str = "bbox",
    *,
    on: str | Sequence[str] = "all",
    iou: float | str | Sequence[float | str] = 0.5,
    width: float = COLUMN_WIDTH,
    zoom: bool = True,
    box_format: str | None = None,
    angle: str | None = None,
    id_map: File | None = None,
) -> Figure:
    """Makes a figure of precision-recall curves, with a panel for each subset at each IoU.

    The last three arguments are those of `evaluate`, and apply to all predictions.

    Args:
        rows: Each method's name, with one run or a list of runs, as for `table`. A curve is their mean.
        dataset: From `load_dataset`. It is not needed if all runs are scored already.
        task: A key of `TASKS`. Semantic masks have no scores, and so no curves.
        on: One subset, or several.
        iou: 0.5, 0.75, or "mean" for the mean over 0.50 to 0.95; or several of these.
        width: In inches, at which the type is 7 points. The default is one column of a paper.
        zoom: Whether to enlarge the corner in which the curves differ. If not, the axes start at 0.

    Raises:
        SSDDError: If the runs cannot be scored or compared, or have no such curves.

    Example:
        >>> rows = {"Ours": "predictions.json", "Baseline": "baseline.json"}
        >>> figure = ssdd_eval.plot(rows, demo, "bbox", on=["inshore", "offshore"])
        >>> figure.caption
        'Precision-recall curves at IoU 0.50, on the subsets inshore, offshore. ...'
        >>> figure.save("curves.pdf")
    """
    chosen = find_task(task, dataset)
    check_has_curves(chosen)
    methods = _methods(rows, dataset, chosen, box_format=box_format, angle=angle, id_map=id_map)
    return plot_curves(chosen, methods, subsets=_listed(on), overlaps=_listed(iou), width=width, zoom=zoom)


def draw(
    rows: Mapping[str, Any],
    dataset: Dataset,
    task: str = "bbox",
    *,
    images: str | int | Sequence[str | int] = (),
    worst: int | None = None,
    differences: int | None = None,
    on: str = "all",
    width: float = COLUMN_WIDTH,
    zoom: bool = True,
    box_format: str | None = None,
    angle: str | None = None,
    id_map: File | None = None,
    threshold: float | None = None,
) -> Figure:
    """Makes a figure of test images, with the labels beside each method's predictions.

    Choose the images in one of three ways. With none, the figure has up to four of the worst.
    The last four arguments are those of `evaluate`, and apply to all predictions.

    Args:
        rows: Each method's name, with one run or a list of runs, as for `table`. The median run is drawn.
        dataset: From `load_dataset`, with its image files.
        task: A key of `TASKS`.
        images: Test images, each as a name, a file name, or the number that is its name.
        worst: This many images, on which the methods together make the most errors.
        differences: This many images, with the largest shares of the difference between two methods.
        on: The subset from which `worst` and `differences` choose.
        width: In inches, at which the type is 7 points. The default is one column of a paper.
        zoom: Whether to crop each image to its ships and errors. If not, images are shown whole.

    Raises:
        SSDDError: If the runs cannot be scored or compared, or the images cannot be drawn.

    Example:
        >>> rows = {"Ours": "predictions.json", "Baseline": "baseline.json"}
        >>> figure = ssdd_eval.draw(rows, demo, "bbox", images=["000001", "000009"], threshold=0.5)
        >>> figure.caption
        "The labels and each method's boxes, on chosen test images. The score threshold is set to 0.500 ..."
        >>> figure.save("figure.pdf")
    """
    chosen = find_task(task, dataset)
    reading = {"box_format": box_format, "angle": angle, "id_map": id_map, "threshold": threshold}
    return draw_images(
        chosen,
        dataset,
        _methods(rows, dataset, chosen, **reading),
        images=_listed(images),
        worst=worst,
        differences=differences,
        subset=on,
        width=width,
        zoom=zoom,
    )


def _methods(rows: Mapping[str, Any], dataset: Dataset | None, task: Task, **reading: Any) -> list[Method]:
    methods = score_methods(rows, dataset, task.name, bootstrap=0, **reading)
    check_comparable(task, methods)
    for warning in warnings_about(methods):
        warnings.warn(warning, stacklevel=3)
    return methods


def _listed(given: Any) -> list[Any]:
    return [given] if isinstance(given, str | int | float) else list(given)
