"""Puts a dataset on the site, or a new version of one that is there."""

import hashlib
import secrets
from functools import partial
from pathlib import PurePosixPath

from django.db import transaction
from django.db.models import Max

import ssdd_eval
from ssdd_eval.datasets import dump_snapshot
from ssdd_eval.protocol import PROTOCOL_VERSION

from ..models import Board, Dataset, Evaluation, Image, LabelVersion, Snapshot, Status
from ..models.evaluations import UNFINISHED
from . import boards, datasets, files
from .validation import validate


def was_loaded(source: ssdd_eval.Dataset) -> bool:
    """Whether these labels ever were, even if a correction has since replaced them."""
    versions = LabelVersion.objects.filter(snapshot__dataset__name=source.name)
    return all(
        versions.filter(task=task, content_hash=source.version(task)).exists() for task in source.tasks
    )


def load(source: ssdd_eval.Dataset) -> Dataset:
    """All or nothing. Loading the same again changes nothing."""
    dataset = Dataset.objects.filter(name=source.name).first() or Dataset(synthetic=source.synthetic)
    validate(dataset, {"name": source.name, "title": source.title or source.name})
    folder = f"datasets/{source.name}/{secrets.token_hex(6)}"
    snapshot = Snapshot(file=f"{folder}/labels")
    validate(snapshot, {"correction": source.correction})
    tasks = changed_tasks(source)
    images = changed_images(source, folder)

    contents = {str(image.file): partial(source.read_image, image.name) for image in images}
    if tasks:
        contents[str(snapshot.file)] = partial(dump_snapshot, source)
    with files.storing(contents):
        dataset.save()
        replace_images(dataset, images)
        if tasks:
            snapshot.dataset = dataset
            snapshot.save()
        for task in tasks:
            add_version(snapshot, source, task)
    return dataset


def changed_tasks(source: ssdd_eval.Dataset) -> list[str]:
    known = {
        board.task: board.newest_version.content_hash
        for board in Board.objects.filter(dataset__name=source.name)
    }
    return [task for task in source.tasks if known.get(task) != source.version(task)]


def changed_images(source: ssdd_eval.Dataset, folder: str) -> list[Image]:
    known = dict(Image.objects.filter(dataset__name=source.name).values_list("name", "sha256"))
    images = []
    for index, name in enumerate(filter(source.has_image, source.test.names)):
        digest = hashlib.sha256(source.read_image(name)).hexdigest()
        if digest != known.get(name):
            suffix = PurePosixPath(source.image_file_name(name)).suffix.lower()
            images.append(Image(name=name, sha256=digest, file=f"{folder}/{index}{suffix}"))
    return images


def replace_images(dataset: Dataset, images: list[Image]) -> None:
    former = dataset.images.filter(name__in=[image.name for image in images])
    files.discard(former.values_list("file", flat=True))
    former.delete()
    for image in images:
        image.dataset = dataset
    Image.objects.bulk_create(images)


def add_version(snapshot: Snapshot, source: ssdd_eval.Dataset, task: str) -> LabelVersion:
    earlier = LabelVersion.objects.filter(snapshot__dataset=snapshot.dataset, task=task)
    version = LabelVersion.objects.create(
        snapshot=snapshot,
        task=task,
        number=earlier.aggregate(last=Max("number", default=0))["last"] + 1,
        label_hash=source.label_hash(task),
        content_hash=source.version(task),
        protocol=PROTOCOL_VERSION,
        subsets=list(source.subsets),
    )
    board, created = Board.objects.get_or_create(
        dataset=snapshot.dataset, task=task, defaults={"version": version}
    )
    if not created:
        boards.set_next_version(board.pk, version)
    return version


@transaction.atomic
def adopt_protocol() -> list[Board]:
    """Give a new version to each board that an older release scored, and return those boards."""
    outdated = [
        board for board in Board.objects.order_by("pk") if board.newest_version.protocol < PROTOCOL_VERSION
    ]
    for board in outdated:
        former = board.newest_version
        version = add_version(former.snapshot, datasets.labels(former), board.task)
        Evaluation.objects.filter(UNFINISHED, submission__board=board).update(
            version=version,
            status=Status.QUEUED,
            lease_until=None,  # so that no older worker finishes one
        )
    return outdated
