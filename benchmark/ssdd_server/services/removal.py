"""Takes a dataset or a challenge off the site, with all its rows and files."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from django.core.files.storage import default_storage
from django.db import DEFAULT_DB_ALIAS, transaction
from django.db.models import FileField, Model, QuerySet
from django.db.models.deletion import Collector
from django.utils import timezone

from ..errors import STORAGE_ERRORS, Invalid, NotFound
from ..locks import set_up_lock
from ..models import (
    Board,
    Challenge,
    Dataset,
    Image,
    LooseFile,
    RemovedDataset,
    ReportedResult,
    Snapshot,
    Submission,
)
from . import boards, challenges, files
from .batches import in_batches

log = logging.getLogger(__name__)


def datasets_of(target: Dataset | Challenge) -> QuerySet[Dataset]:
    if isinstance(target, Challenge):
        return Dataset.objects.filter(challenge=target)
    if target.challenge:
        raise Invalid(f"{target} is a part of the challenge {target.challenge}. Remove the challenge.")
    return Dataset.objects.filter(pk=target.pk)


def what_goes(target: Dataset | Challenge) -> dict[str, int]:
    datasets = datasets_of(target)
    entries = Submission.objects.filter(board__dataset__in=datasets, source=None)
    counts = {
        "Boards": Board.objects.filter(dataset__in=datasets).count(),
        "Entries, with their files and scores": entries.count(),
        "Users who lose an entry": entries.filter(reference=False).values("owner").distinct().count(),
        "Results from papers": ReportedResult.objects.filter(board__dataset__in=datasets).count(),
        "Test images": Image.objects.filter(dataset__in=datasets).count(),
        "Stored copies of the labels": Snapshot.objects.filter(dataset__in=datasets).count(),
    }
    if isinstance(target, Challenge):
        counts |= {"Teams": target.teams.count(), "Phases": target.phases.count()}
    return counts


def remove(target: Dataset | Challenge) -> str:
    """The rows go in one transaction, and then the files. Returns what to tell the user."""
    with set_up_lock():
        names = delete_rows(target)
        remove_empty_folders(names)
    log.info("removed", extra={"dataset": target.name, "files": len(names)})
    if any(LooseFile.objects.filter(name__in=batch).exists() for batch in in_batches(names)):
        return f"Removed {target}. The storage failed to delete its files, so the sweep will try again."
    return f"Removed {target}, with {len(names):,} stored files."


@transaction.atomic
def delete_rows(target: Dataset | Challenge) -> list[str]:
    """Returns the names of their files, which go once this commits."""
    datasets = datasets_of(target)
    if not datasets.exists():
        raise NotFound(f"{target} has already been removed.")
    if isinstance(target, Challenge):
        challenges.lock(target.pk)
    # An upload or a job saves under its board's lock, so it is either in what follows or finds no board.
    boards.lock_all(Board.objects.filter(dataset__in=datasets).values_list("pk", flat=True))
    names = delete_with_files(Submission.objects.filter(board__dataset__in=datasets))
    names |= delete_with_files(datasets)
    if isinstance(target, Challenge):
        names |= delete_with_files(Challenge.objects.filter(pk=target.pk))
    RemovedDataset.objects.get_or_create(name=target.name)
    for batch in in_batches(list(names)):
        files.discard(batch)
        # After a kill, the next sweep need not wait to be sure that nobody is still writing them.
        LooseFile.objects.filter(name__in=batch).update(created_at=timezone.now() - files.ABANDONED_AFTER)
    return list(names)


def delete_with_files(rows: QuerySet) -> set[str]:
    """Deletes the rows and all that depends on them. Returns the stored files that any of those named."""
    collector = Collector(DEFAULT_DB_ALIAS, origin=rows)
    collector.collect(rows)
    doomed = list(collector.fast_deletes)
    for model, instances in collector.data.items():
        ids = [instance.pk for instance in instances]
        doomed += [model._base_manager.filter(pk__in=batch) for batch in in_batches(ids)]
    names = {name for some_rows in doomed for name in stored_names(some_rows) if name}
    collector.delete()
    return names


def stored_names(rows: QuerySet[Model]) -> Iterator[str]:
    for field in rows.model._meta.concrete_fields:
        if isinstance(field, FileField):
            yield from rows.values_list(field.name, flat=True)


def remove_empty_folders(names: list[str]) -> None:
    """A disk keeps a dataset's folders after their files have gone, and refuses if one still has a file."""
    paths = [PurePosixPath(name) for name in names if name.startswith("datasets/")]
    folders = {str(folder) for path in paths for folder in path.parents[:-2]}
    for folder in sorted(folders, reverse=True):
        with suppress(*STORAGE_ERRORS):
            default_storage.delete(folder)


def was_removed(name: str) -> bool:
    """And has not been loaded again since."""
    return (
        RemovedDataset.objects.filter(name=name).exists() and not Dataset.objects.filter(name=name).exists()
    )
