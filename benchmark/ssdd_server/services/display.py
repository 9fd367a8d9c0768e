"""Labels, images and files for display to a given user. Pages and the API reach them in no other way."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from django.core.files import File

from ssdd_eval import TASKS, Dataset, Report

from .. import models, policy
from ..errors import Forbidden, NotFound
from ..models import Board, Evaluation, Image, LabelVersion, Submission
from . import entries, files, reports
from .caching import make_once
from .labels import for_scoring


@dataclass(frozen=True)
class SubsetSummary:
    images: int
    ships: int
    rule: str  # how its images were chosen


@dataclass(frozen=True)
class TestSummary:
    """What anyone may know of a test split. It says nothing about any one image."""

    subsets: dict[str, SubsetSummary]
    notes: list[str]
    truncated: bool  # the task is scored on polygons whose points were truncated to integers
    size_edges: dict[str, tuple[float, float]]  # the areas between small, medium and large, by standard


def summary(version: LabelVersion) -> TestSummary:
    def summarise() -> TestSummary:
        dataset, task = for_scoring(version), TASKS[version.task]
        image_of_ship = task.labels(dataset).image
        subsets = {
            name: SubsetSummary(
                int(chosen.sum()), int(chosen[image_of_ship].sum()), dataset.subset_rules.get(name, "")
            )
            for name, chosen in dataset.subsets.items()
        }
        return TestSummary(
            subsets, task.notes(dataset), task.has_truncated_labels(dataset), task.size_edges(dataset)
        )

    return make_once(("summary", str(version.snapshot.file), version.task), summarise)


def labels(user: policy.Visitor, board: Board, version: LabelVersion | None = None) -> Dataset:
    """By default of the version that the board shows."""
    require_labels(user, board)
    return for_scoring(version or board.version)


def made_from_labels[T](user: policy.Visitor, board: Board, key: tuple, make: Callable[[Dataset], T]) -> T:
    """Made once for each snapshot, and kept. `key` must name all the other inputs of `make`."""
    require_labels(user, board)
    return make_once((str(board.version.snapshot.file), key), lambda: make(for_scoring(board.version)))


def report(user: policy.Visitor, evaluation: Evaluation) -> Report:
    """With each image's predictions and errors, to draw. It has no intervals."""
    require_labels(user, evaluation.submission.board)
    return reports.for_drawing(evaluation)


def require_labels(user: policy.Visitor, board: Board) -> None:
    if not policy.can_see_labels(user, board):
        raise Forbidden(f"The test labels of {board} are hidden.")


def image_digests(user: policy.Visitor, dataset: models.Dataset, names: list[str]) -> dict[str, str]:
    """By name, for those of these images whose pixels the site has and this user may see."""
    if not policy.can_see_images(user, dataset):
        return {}
    return dict(dataset.images.filter(name__in=names).values_list("name", "sha256"))


def open_image(user: policy.Visitor, dataset: str, sha256: str) -> File[bytes]:
    image = Image.objects.select_related("dataset").filter(dataset__name=dataset, sha256=sha256).first()
    if image is None or not policy.can_see_images(user, image.dataset):
        raise NotFound("There is no such image.")
    return files.open_stored(str(image.file))


def open_upload(user: policy.Visitor, entry: Submission, which: Literal["file", "id_map"]) -> File[bytes]:
    stored = getattr(entries.find(policy.downloadable_entries(user), entry.pk), which)
    if not stored:
        raise NotFound("This entry has no such file.")
    return files.open_stored(str(stored))
