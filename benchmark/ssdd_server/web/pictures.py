"""Test images with shapes over them, as parts/picture.html draws them."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.core.cache import caches
from django.http import HttpRequest
from django.urls import reverse

from ssdd_eval import Dataset, Report, SSDDError
from ssdd_eval.arrays import Floats
from ssdd_eval.metrics import Count
from ssdd_eval.options import with_labels
from ssdd_eval.present.overlays import ImageToDraw, SvgOverlay, drawing_for

from ..errors import Forbidden, NotFound, TryLater
from ..models import Board, Submission
from ..services import display
from ..services.caching import cache_key
from .boards import task_of
from .entries import score_of


@dataclass(frozen=True)
class Picture:
    name: str
    width: int
    height: int
    url: str  # empty where the site has no pixels to show
    overlay: SvgOverlay
    counts: list[tuple[Count, int]]


def of_labels(request: HttpRequest, board: Board, dataset: Dataset, images: Sequence[int]) -> list[Picture]:
    task = task_of(board)
    overlays = drawing_for(task).svg_labels(images, task.labels(dataset))
    return _pictures(request, board, dataset, images, overlays)


def of_predictions(
    request: HttpRequest,
    board: Board,
    dataset: Dataset,
    images: Sequence[int],
    reports: Sequence[tuple[Report, float | None]],
) -> list[Picture]:
    """For each image in turn, a picture for each report at its threshold."""
    task = task_of(board)
    wanted = [
        ImageToDraw(report, image, dataset.test.names[image], threshold)
        for image in images
        for report, threshold in reports
    ]
    overlays = drawing_for(task).svg_overlays(wanted, task.labels(dataset))
    return _pictures(request, board, dataset, [one.image for one in wanted], overlays)


def _pictures(
    request: HttpRequest, board: Board, dataset: Dataset, images: Sequence[int], overlays: list[SvgOverlay]
) -> list[Picture]:
    names = [dataset.test.names[image] for image in images]
    digests = display.image_digests(request.user, board.dataset, names)
    urls = {name: reverse("image", args=[board.dataset.name, digest]) for name, digest in digests.items()}
    pictures = []
    for image, name, overlay in zip(images, names, overlays, strict=True):
        width, height = dataset.test.size[image].tolist()
        counts = [(count, overlay.counts.get(count.key, 0)) for count in task_of(board).counts]
        pictures.append(Picture(name, width, height, urls.get(name, ""), overlay, counts))
    return pictures


def report_to_draw(request: HttpRequest, entry: Submission) -> Report:
    """The entry's file, read again. Raises an SSDDError that says why if it cannot be."""
    try:
        return display.report(request.user, score_of(entry))
    except Forbidden, NotFound, TryLater:
        raise
    except SSDDError as error:
        raise SSDDError(
            f"The images of “{entry.method}” cannot be drawn, because its stored file cannot "
            f"be read again. Its scores are not affected. {with_labels(str(error))}"
        ) from error


@dataclass(frozen=True)
class StoredRun:
    """An entry for `image_shares`. Only its losses are kept, so many runs need few files in memory."""

    request: HttpRequest
    entry: Submission

    def image_losses(self, subset: str) -> Floats:
        display.require_labels(self.request.user, self.entry.board)
        kept, key = caches["process"], cache_key(("losses", self.entry.pk, self.entry.evaluation_id, subset))
        if (losses := kept.get(key)) is None:
            losses = report_to_draw(self.request, self.entry).image_losses(subset)
            kept.set(key, losses, timeout=None)
        return losses
