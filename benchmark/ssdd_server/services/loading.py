"""Puts a dataset on the site, or a new version of one that is there."""

import hashlib
import secrets
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath

from django.db import transaction
from django.db.models import Max, QuerySet

import ssdd_eval
from ssdd_eval import TASKS
from ssdd_eval.datasets import dump_snapshot, load_snapshot
from ssdd_eval.protocol import MAX_PER_IMAGE, PROTOCOL_VERSION
from ssdd_eval.tasks import tasks_of

from ..errors import Invalid
from ..models import Board, Challenge, Dataset, Image, LabelVersion, Snapshot
from . import boards, downloads, files, integrity, load_checks, version_changes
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


def load(source: ssdd_eval.Dataset, *, revert: bool = False, public_labels: bool | None = None) -> Dataset:
    """All or nothing. Loading the same again only puts back files that the storage has lost.

    Without `public_labels`, a new dataset's labels are hidden unless everyone has them already, and a known
    dataset stays as it is.
    """
    if source.is_ssdd and source.max_detections != MAX_PER_IMAGE:
        raise Invalid(
            f"SSDD's boards count the best {MAX_PER_IMAGE} detections of each image. "
            "To count another number, load it under a name of its own, with `name`."
        )
    dataset = Dataset.objects.filter(name=source.name).first()
    if dataset is None:
        dataset = Dataset(synthetic=source.synthetic, public_labels=is_known_to_all(source))
    elif dataset.challenge:
        raise Invalid(
            f"{dataset} belongs to the challenge {dataset.challenge}. Load that again with load_challenge, "
            "or load this one under a name of its own, with `name`."
        )
    if public_labels is not None:
        dataset.public_labels = public_labels
    planned = Load(dataset, source, tasks_of(source), image_digests(source), revert=revert)
    planned.add_images()
    with downloads.prepared(dataset, source) as download, files.storing(planned.files | download.files):
        planned.save()
        download.save()
        if public_labels is not None:
            set_labels_public(Dataset.objects.filter(pk=dataset.pk), public_labels)
    return dataset


def is_known_to_all(source: ssdd_eval.Dataset) -> bool:
    """The SSDD release, or the demo. A real set whose folder happens to be called demo is neither."""
    return source.is_ssdd or (source.name == "demo" and source.synthetic)


class Load:
    """One dataset's part of a load. Making it checks the source, and changes nothing.

    The caller stores its `files`, and calls `save` in that transaction.
    """

    def __init__(
        self,
        dataset: Dataset,
        source: ssdd_eval.Dataset,
        tasks: Collection[str],
        digests: Mapping[str, str],
        *,
        revert: bool,
    ) -> None:
        if not source.has_test_labels:
            raise Invalid(f"This is what entrants download of {source.name}: it has no test labels.")
        validate(dataset, {"name": source.name, "title": source.title or source.name})
        self.dataset, self.source, self.digests = dataset, source, digests
        self.folder = f"datasets/{source.name}/{secrets.token_hex(6)}"
        self.snapshot = Snapshot(file=f"{self.folder}/labels")
        validate(self.snapshot, {"correction": source.correction})
        self.snapshots = stored_snapshots(source.name)
        self.readable = read_snapshots(self.snapshots)
        self.tasks = changed_tasks(source, tasks)
        if self.tasks and self.snapshots:
            latest = next(reversed(self.readable.values()), None)
            load_checks.check_next_version(dataset, latest, source, digests, revert=revert)

        self.images: list[Image] = []
        self.lost = {
            other: f"{self.folder}/labels-{other.pk}"
            for other in self.snapshots
            if other not in self.readable and was_made_from(other, source)
        }
        label_files = [*self.lost.values(), *([str(self.snapshot.file)] if self.tasks else [])]
        self.files: dict[str, Callable[[], bytes]] = dict.fromkeys(
            label_files, partial(dump_snapshot, source)
        )

    def add_images(self) -> None:
        self.images = changed_images(self.source, self.digests, self.folder)
        self.files |= {str(image.file): partial(self.source.read_image, image.name) for image in self.images}

    def save(self) -> None:
        dataset, snapshot = self.dataset, self.snapshot
        # Staff may have published the labels during a long load.
        dataset.save(update_fields=["title", "secret_images"] if dataset.pk else None)
        replace_images(dataset, self.images)
        for other, file in self.lost.items():
            files.discard([str(other.file)])
            Snapshot.objects.filter(pk=other.pk).update(file=file)
        if self.tasks:
            snapshot.dataset = dataset
            snapshot.save()
            note_withdrawn_images({**self.readable, snapshot: self.source})
            for task in self.tasks:
                add_version(snapshot, self.source, task)
        elif snapshot.correction and was_made_from(self.snapshots[-1], self.source):
            reword_correction(self.snapshots[-1], snapshot.correction)


def publish_labels(dataset: Dataset) -> None:
    """For a challenge, those of both its parts."""
    published = Dataset.objects.filter(pk=dataset.pk)
    if dataset.challenge_id:
        if Challenge.objects.filter(pk=dataset.challenge_id, finished_at=None).exists():
            raise Invalid(f"The labels of {dataset.challenge} can be published once it has its final board.")
        published = Dataset.objects.filter(challenge=dataset.challenge_id)
    set_labels_public(published, True)
    dataset.public_labels = True


@transaction.atomic
def set_labels_public(datasets: QuerySet[Dataset], public: bool) -> None:
    changed = boards.lock_all(Board.objects.filter(dataset__in=datasets).values_list("pk", flat=True))
    datasets.update(public_labels=public)
    boards.mark_changed(*changed)


def image_digests(source: ssdd_eval.Dataset) -> dict[str, str]:
    return {
        name: hashlib.sha256(source.read_image(name)).hexdigest()
        for name in filter(source.has_image, source.test_images.names)
    }


def stored_snapshots(dataset_name: str) -> list[Snapshot]:
    return list(Snapshot.objects.filter(dataset__name=dataset_name).order_by("pk"))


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


def changed_tasks(source: ssdd_eval.Dataset, tasks: Collection[str]) -> list[str]:
    known = {
        board.task: board.last_loaded_version.content_hash
        for board in Board.objects.filter(dataset__name=source.name)
    }
    return [name for name in tasks if known.get(name) != TASKS[name].version(source)]


def changed_images(source: ssdd_eval.Dataset, digests: Mapping[str, str], folder: str) -> list[Image]:
    known = {image.name: image for image in Image.objects.filter(dataset__name=source.name)}
    images = []
    for index, (name, digest) in enumerate(digests.items()):
        if not (name in known and known[name].sha256 == digest and is_stored(known[name])):
            suffix = PurePosixPath(source.image_file_name(name)).suffix.lower()
            images.append(Image(name=name, sha256=digest, file=f"{folder}/{index}{suffix}"))
    return images


def is_stored(image: Image) -> bool:
    return integrity.is_whole(str(image.file), partial(integrity.has_digest, image.sha256))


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
