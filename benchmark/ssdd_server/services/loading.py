"""Puts a dataset on the site, or a new version of one that is there."""

import hashlib
import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath

from django.db import transaction
from django.db.models import Max

import ssdd_eval
from ssdd_eval import TASKS
from ssdd_eval.datasets import dump_snapshot, load_snapshot
from ssdd_eval.protocol import PROTOCOL_VERSION
from ssdd_eval.tasks import tasks_of

from ..errors import Invalid
from ..models import Board, Dataset, Image, LabelVersion, Snapshot
from . import boards, files, integrity, load_checks, version_changes
from .validation import validate


def was_loaded(source: ssdd_eval.Dataset) -> bool:
    """Whether these labels were ever loaded, even if a correction has since replaced them."""
    versions = LabelVersion.objects.filter(snapshot__dataset__name=source.name)
    tasks = tasks_of(source)
    # By kind of label, because a board that was added later has never had the earlier labels.
    known_kinds = {
        task.label_kind
        for name, task in tasks.items()
        if versions.filter(task=name, content_hash=task.version(source)).exists()
    }
    return all(task.label_kind in known_kinds for task in tasks.values())


def load(source: ssdd_eval.Dataset, *, revert: bool = False) -> Dataset:
    """All or nothing. Loading the same again only puts back files that the storage has lost."""
    dataset = Dataset.objects.filter(name=source.name).first() or Dataset(synthetic=source.synthetic)
    validate(dataset, {"name": source.name, "title": source.title or source.name})
    folder = f"datasets/{source.name}/{secrets.token_hex(6)}"
    snapshot = Snapshot(file=f"{folder}/labels")
    validate(snapshot, {"correction": source.correction})
    snapshots = list(Snapshot.objects.filter(dataset__name=source.name).order_by("pk"))
    readable = read_snapshots(snapshots)
    digests = {
        name: hashlib.sha256(source.read_image(name)).hexdigest()
        for name in filter(source.has_image, source.test.names)
    }
    tasks = changed_tasks(source)
    if tasks and snapshots:
        latest = next(reversed(readable.values()), None)
        load_checks.check_next_version(dataset, latest, source, digests, revert=revert)
    images = changed_images(source, digests, folder)
    lost = [other for other in snapshots if other not in readable and was_made_from(other, source)]

    contents = {str(image.file): partial(source.read_image, image.name) for image in images}
    contents |= {f"{folder}/labels-{other.pk}": partial(dump_snapshot, source) for other in lost}
    if tasks:
        contents[str(snapshot.file)] = partial(dump_snapshot, source)
    with files.storing(contents):
        dataset.save()
        replace_images(dataset, images)
        for other in lost:
            files.discard([str(other.file)])
            Snapshot.objects.filter(pk=other.pk).update(file=f"{folder}/labels-{other.pk}")
        if tasks:
            snapshot.dataset = dataset
            snapshot.save()
            note_withdrawn_images({**readable, snapshot: source})
            for task in tasks:
                add_version(snapshot, source, task)
        elif snapshot.correction and was_made_from(snapshots[-1], source):
            reword_correction(snapshots[-1], snapshot.correction)
    return dataset


def read_snapshots(snapshots: list[Snapshot]) -> dict[Snapshot, ssdd_eval.Dataset]:
    """Leaves out those whose file is lost or damaged."""
    readable = {}
    for snapshot in snapshots:
        with suppress(ssdd_eval.SSDDError):
            labels = load_snapshot(files.read(str(snapshot.file)))
            readable[snapshot] = replace(labels, withdrawn=snapshot.withdrawn)
    return readable


def was_made_from(snapshot: Snapshot, source: ssdd_eval.Dataset) -> bool:
    tasks = tasks_of(source)
    return all(
        version.task in tasks and version.content_hash == tasks[version.task].version(source)
        for version in snapshot.versions.all()
    )


def note_withdrawn_images(snapshots: Mapping[Snapshot, ssdd_eval.Dataset]) -> None:
    """A file made for one version is also scored on the others, which may lack some of its images."""
    images = [load_checks.image_ids(labels) for labels in snapshots.values()]
    for snapshot, own in zip(snapshots, images, strict=True):
        related = [other for other in images if not own.keys().isdisjoint(other)]
        snapshot.withdrawn = {name: id for other in related for name, id in other.items() if name not in own}
        snapshot.save(update_fields=["withdrawn"])


@transaction.atomic
def reword_correction(snapshot: Snapshot, text: str) -> None:
    if not text and Snapshot.objects.filter(pk=snapshot.pk).exclude(correction="").exists():
        raise Invalid("A correction needs its text: it is how the boards say that their labels differ.")
    Snapshot.objects.filter(pk=snapshot.pk).update(correction=text)
    boards.mark_changed(*Board.objects.filter(dataset=snapshot.dataset_id))


def changed_tasks(source: ssdd_eval.Dataset) -> list[str]:
    known = {
        board.task: board.last_loaded_version.content_hash
        for board in Board.objects.filter(dataset__name=source.name)
    }
    return [name for name, task in tasks_of(source).items() if known.get(name) != task.version(source)]


def changed_images(source: ssdd_eval.Dataset, digests: Mapping[str, str], folder: str) -> list[Image]:
    known = {image.name: image for image in Image.objects.filter(dataset__name=source.name)}
    images = []
    for index, (name, digest) in enumerate(digests.items()):
        if not (name in known and known[name].sha256 == digest and is_stored(known[name])):
            suffix = PurePosixPath(source.image_file_name(name)).suffix.lower()
            images.append(Image(name=name, sha256=digest, file=f"{folder}/{index}{suffix}"))
    return images


def is_stored(image: Image) -> bool:
    return integrity.read_whole(str(image.file), partial(integrity.has_digest, image.sha256)) is not None


def replace_images(dataset: Dataset, images: list[Image]) -> None:
    former = dataset.images.filter(name__in=[image.name for image in images])
    files.discard(former.values_list("file", flat=True))
    former.delete()
    for image in images:
        image.dataset = dataset
    Image.objects.bulk_create(images)


def add_version(snapshot: Snapshot, source: ssdd_eval.Dataset, task: str) -> LabelVersion:
    version = LabelVersion.objects.create(
        snapshot=snapshot,
        task=task,
        number=next_number(snapshot, task),
        label_hash=TASKS[task].label_hash(source),
        content_hash=TASKS[task].version(source),
        protocol=PROTOCOL_VERSION,
        subsets=list(source.subsets),
    )
    board, created = Board.objects.get_or_create(
        dataset=snapshot.dataset,
        task=task,
        defaults={"version": version, "metric_keys": list(TASKS[task].metrics)},
    )
    if not created:
        version_changes.set_next_version(board.pk, version)
    return version


def next_number(snapshot: Snapshot, task: str) -> int:
    earlier = LabelVersion.objects.filter(snapshot__dataset=snapshot.dataset_id, task=task)
    return earlier.aggregate(last=Max("number", default=0))["last"] + 1
