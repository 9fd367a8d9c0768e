"""Labels, images and files for display to a given user. Pages and the API reach them in no other way."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

from django.core.files import File

from ssdd_eval import TASKS, Dataset, Report
from ssdd_eval.export.coco_document import coco_document

from .. import models, policy
from ..errors import Forbidden, NotFound
from ..models import Board, Evaluation, LabelVersion, Submission
from . import entries, files, reports
from .caching import make_once
from .downloads import image_holder
from .labels import for_scoring

# What a report may say when the labels are hidden. Its counts and curves tell single images apart.
COARSE_KEYS = {"task", "dataset", "labels", "version", "protocol", "subsets"}
OF_THE_FILE_ALONE = {"read_as", "warnings", "threshold", "predictions", "detections"}
HELD = "The site’s staff check some entries before they reach the board."


@dataclass(frozen=True)
class SubsetSummary:
    images: int | None  # both are None where the labels are hidden
    ships: int | None
    rule: str  # how its images were chosen


@dataclass(frozen=True)
class TestSummary:
    """What anyone may know of a test split. It says nothing about any one image."""

    images: int  # that a file may name: for a challenge, those of both parts
    subsets: dict[str, SubsetSummary]
    notes: list[str]
    truncated: bool  # the task is scored on polygons whose points were truncated to integers
    size_edges: dict[str, tuple[float, float]]  # the areas between small, medium and large, by standard


def summary(version: LabelVersion) -> TestSummary:
    """The same for everyone, so it can go into a page that is kept for all visitors."""
    whole = _whole_summary(version)
    if version.snapshot.dataset.public_labels:
        return whole
    subsets = {name: SubsetSummary(None, None, subset.rule) for name, subset in whole.subsets.items()}
    return replace(whole, subsets=subsets, notes=[])


def summary_for(user: policy.Visitor, board: Board, version: LabelVersion | None = None) -> TestSummary:
    """With the counts, if this user may see the labels."""
    version = version or board.version
    return _whole_summary(version) if policy.can_see_labels(user, board) else summary(version)


def _whole_summary(version: LabelVersion) -> TestSummary:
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
            len(dataset.test_images.names),
            subsets,
            task.notes(dataset),
            task.has_truncated_labels(dataset),
            task.size_edges(dataset),
        )

    return make_once(("summary", str(version.snapshot.file), version.task), summarise)


def labels(user: policy.Visitor, board: Board, version: LabelVersion | None = None) -> Dataset:
    """By default of the version that the board shows."""
    require_labels(user, board)
    return for_scoring(version or board.version)


def made_from_labels[T](user: policy.Visitor, board: Board, key: tuple, make: Callable[[Dataset], T]) -> T:
    require_labels(user, board)
    return made_from_known(user, board, key, make)


def known_to(user: policy.Visitor, board: Board) -> Dataset:
    """With the test labels, if this user may see them. If not, it lists all test images, and no subset."""
    dataset = for_scoring(board.version)
    return dataset if policy.can_see_labels(user, board) else dataset.without_labels


def made_from_known[T](user: policy.Visitor, board: Board, key: tuple, make: Callable[[Dataset], T]) -> T:
    """Made once for each snapshot, with its labels and without. `key` must name all the other inputs."""
    dataset = known_to(user, board)
    return make_once((str(board.version.snapshot.file), dataset.has_test_labels, key), lambda: make(dataset))


def sample(board: Board) -> bytes:
    """Where the labels are hidden it holds no information, even for staff, who might pass it on."""
    dataset = for_scoring(board.version)
    key = ("sample", str(board.version.snapshot.file), board.task, dataset.labels_hidden)
    return make_once(key, lambda: TASKS[board.task].sample(dataset))


def scores(user: policy.Visitor, board: Board, evaluation: Evaluation) -> dict[str, Any]:
    """A stored report, as `Report.to_dict()`. With hidden labels, `errors` and `curves` are empty."""
    whole = evaluation.result.full_report
    if policy.can_see_labels(user, board):
        return whole
    kept = {key: value for key, value in whole.items() if key in COARSE_KEYS | OF_THE_FILE_ALONE}
    return kept | {"errors": {}, "curves": {}}


def hold_reason(user: policy.Visitor, entry: Submission) -> str:
    """The evaluator's own says how close the entry is to the labels."""
    return entry.hold_reason if not entry.hold_reason or policy.can_see_hold_reason(user, entry) else HELD


def labels_as_coco(user: policy.Visitor, board: Board) -> bytes:
    """For a dataset that this site hands out. Others, such as SSDD, are their authors' to give."""
    if not download_size(board.dataset):
        raise NotFound(f"The dataset {board.dataset} has no download on this site.")
    if not policy.can_get_labels(user, board):
        raise labels_refused(board)
    kind, dataset = TASKS[board.task].label_kind, for_scoring(board.version)
    key = ("coco", str(board.version.snapshot.file), kind)
    return make_once(key, lambda: coco_document(dataset, dataset.test, kind))


def report(user: policy.Visitor, evaluation: Evaluation) -> Report:
    """With each image's predictions and errors, to draw. It has no intervals."""
    require_labels(user, evaluation.submission.board)
    return reports.for_drawing(evaluation)


def require_labels(user: policy.Visitor, board: Board) -> None:
    if not policy.can_see_labels(user, board):
        raise labels_refused(board)


def labels_refused(board: Board) -> Forbidden:
    what = "images of {} are secret" if board.dataset.public_labels else "labels of {} are hidden"
    return Forbidden(
        f"The test {what.format(board.dataset)}, and this would give them away. "
        "You can see scores on whole subsets, with their intervals."
    )


def image_digests(user: policy.Visitor, dataset: models.Dataset, names: list[str]) -> dict[str, str]:
    """By name, for those of these images whose pixels the site has and this user may see."""
    if not policy.can_see_images(user, dataset):
        return {}
    return dict(image_holder(dataset).images.filter(name__in=names).values_list("name", "sha256"))


def find_dataset(user: policy.Visitor, name: str) -> models.Dataset:
    dataset = models.Dataset.objects.select_related("challenge").filter(name=name).first()
    if dataset is None or not policy.can_see_dataset(user, dataset):
        raise NotFound("There is no such dataset.")
    return dataset


def open_image(user: policy.Visitor, dataset: models.Dataset, sha256: str) -> File[bytes]:
    image = image_holder(dataset).images.filter(sha256=sha256).first()
    if image is None or not policy.can_see_images(user, dataset):
        raise NotFound("There is no such image.")
    return files.open_stored(str(image.file))


def download_size(dataset: models.Dataset) -> int:
    """In bytes. It is 0 for a dataset whose labels were never hidden, which has no download."""
    return image_holder(dataset).downloads_size


def can_download(user: policy.Visitor, dataset: models.Dataset) -> bool:
    return policy.can_get_downloads(user, image_holder(dataset))


def open_download(user: policy.Visitor, dataset: models.Dataset) -> File[bytes]:
    """The entrants' zip."""
    holder = image_holder(dataset)
    if not holder.downloads:
        raise NotFound(f"The dataset {dataset} has no download on this site.")
    if not can_download(user, dataset):
        raise Forbidden(f"Join the challenge {holder} first: its data is for those who accept its rules.")
    return files.open_stored(str(holder.downloads))


def open_upload(user: policy.Visitor, entry: Submission, which: Literal["file", "id_map"]) -> File[bytes]:
    entry = entries.find(policy.downloadable_entries(user), entry.pk)
    if not (stored := getattr(entry, which)):
        raise NotFound("This entry has no such file.")
    if not policy.can_download(user, entry):
        raise Forbidden("The test images are secret, and a model's predictions could give them away.")
    return files.open_stored(str(stored))


def open_model(user: policy.Visitor, entry: Submission) -> File[bytes]:
    if not policy.can_download_model(user, entry):
        raise NotFound("This entry has no model, or its owner does not offer it.")
    return files.open_stored(str(entry.model))
