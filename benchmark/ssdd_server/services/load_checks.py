"""Refuses a load that is not a next version of the site's dataset of that name."""

from collections.abc import Mapping

import numpy as np

import ssdd_eval
from ssdd_eval import TASKS
from ssdd_eval.datasets.names import some
from ssdd_eval.datasets.subsets import GIVEN
from ssdd_eval.protocol import MAX_PER_IMAGE
from ssdd_eval.tasks import tasks_of

from ..errors import Invalid
from ..models import Board, Dataset, LabelVersion
from .downloads import image_holder


def check_next_version(
    dataset: Dataset,
    former: ssdd_eval.Dataset | None,
    source: ssdd_eval.Dataset,
    digests: Mapping[str, str],
    *,
    revert: bool,
) -> None:
    """`former` is the latest snapshot that can be read, and `digests` are those of the source's images."""
    versions = LabelVersion.objects.filter(snapshot__dataset=dataset)
    labels_known = any(
        versions.filter(task=name, label_hash=task.label_hash(source)).exists()
        for name, task in tasks_of(source).items()
    )
    if former and not labels_known and not has_same_images(dataset, former, source, digests):
        raise Invalid(
            f"The site has another dataset named {dataset.name}: most of its test images are not these. "
            "Load this one under a name of its own, with `name`."
        )
    if former and not (labels_known and revert) and (names := renumbered_images(former, source)):
        raise Invalid(
            f"These labels number the images {some(names)} in another way than the site's {dataset.name}. "
            "Stored predictions name images by id, so keep each image's id, and give new images unused ones."
        )
    if not revert and (undone := undone_by(dataset, former, source)):
        raise Invalid(
            f"This load would {' and '.join(undone)}. Each load states the whole dataset, "
            "so repeat the labels and options that should stay. To go back on purpose, add --revert."
        )


def has_same_images(
    dataset: Dataset, former: ssdd_eval.Dataset, source: ssdd_eval.Dataset, digests: Mapping[str, str]
) -> bool:
    """Many sets number their images alike, so most must also have the same pixels, or the same ships."""
    stored = image_holder(dataset).images.values_list("name", "sha256")
    same_pixels = {digest for name, digest in stored if digests.get(name) == digest}
    if len(same_pixels) > min(len(former.test_images.names), len(source.test_images.names)) / 2:
        return True
    old, new = ship_bounds(former), ship_bounds(source)
    return mostly_found(old, new) or mostly_found(new, old)


def ship_bounds(dataset: ssdd_eval.Dataset) -> dict[str, np.ndarray]:
    """By image name, a row for each ship: left, top, right and bottom."""
    first_task = next(iter(tasks_of(dataset).values()))
    names, labels = dataset.test.names, first_task.labels(dataset)
    bounds = labels.shapes.bounds.T
    return {name: bounds[rows] for name, rows in zip(names, labels.rows_by_image(len(names)), strict=True)}


def mostly_found(ships: Mapping[str, np.ndarray], others: Mapping[str, np.ndarray]) -> bool:
    """Whether most ships have their centre inside one of the others, on the image of the same name."""
    found = 0
    for name in ships.keys() & others.keys():
        centres = (ships[name][:, None, :2] + ships[name][:, None, 2:]) / 2
        inside = (others[name][:, :2] <= centres) & (centres <= others[name][:, 2:])
        found += inside.all(axis=2).any(axis=1).sum()
    return found > sum(map(len, ships.values())) / 2


def image_ids(dataset: ssdd_eval.Dataset) -> dict[str, int]:
    return dict(zip(dataset.test_images.names, dataset.test_images.ids.tolist(), strict=True))


def renumbered_images(former: ssdd_eval.Dataset, source: ssdd_eval.Dataset) -> list[str]:
    """The images that change their id, or take that of another."""
    ids = {**former.withdrawn, **image_ids(former)}
    taken = set(ids.values())
    return [
        name
        for name, id in image_ids(source).items()
        if (name in ids and ids[name] != id) or (name not in ids and id in taken)
    ]


def undone_by(dataset: Dataset, former: ssdd_eval.Dataset | None, source: ssdd_eval.Dataset) -> list[str]:
    """What the operator loaded earlier and would lose, each as the end of "This load would"."""
    boards = dataset.boards.filter(task__in=tasks_of(source))
    changed = [
        board
        for board in boards
        if board.last_loaded_version.content_hash != TASKS[board.task].version(source)
    ]
    undone = []
    if dropped := sorted(dropped_subsets(changed, former, source)):
        undone.append(f"drop the subsets {some(dropped)}")
    corrections = [text for board in changed if (text := board.last_loaded_version.snapshot.correction)]
    if corrections and not source.correction:
        undone.append(f"drop the correction “{corrections[0]}”")
    if former and source.max_detections == MAX_PER_IMAGE != former.max_detections:
        undone.append(f"count {MAX_PER_IMAGE} detections an image again, not {former.max_detections}")
    if not undone and any(goes_back(board, source) for board in changed):
        undone.append("go back to labels or subsets that a later load replaced")
    return undone


def dropped_subsets(
    boards: list[Board], former: ssdd_eval.Dataset | None, source: ssdd_eval.Dataset
) -> set[str]:
    """A subset counts as dropped too if the built-in rule would replace the operator's list."""
    dropped = {
        name for board in boards for name in board.last_loaded_version.subsets if name not in source.subsets
    }
    rules = former.subset_rules if former else {}
    given = [name for name in rules if rules[name] == GIVEN]
    return dropped | {name for name in given if source.subset_rules.get(name) != GIVEN}


def goes_back(board: Board, source: ssdd_eval.Dataset) -> bool:
    task = TASKS[board.task]
    versions = LabelVersion.objects.filter(snapshot__dataset=board.dataset_id, task=board.task)
    replaced = versions.exclude(label_hash=board.last_loaded_version.label_hash)
    return (
        versions.filter(content_hash=task.version(source)).exists()
        or replaced.filter(label_hash=task.label_hash(source)).exists()
    )
