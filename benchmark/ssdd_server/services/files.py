"""Stored files and their rows come and go together, even across a crash."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta

from boto3.exceptions import Boto3Error  # type: ignore[import-untyped]
from botocore.exceptions import BotoCoreError, ClientError
from django.core.files.base import ContentFile, File
from django.core.files.storage import default_storage
from django.db import OperationalError, transaction
from django.utils import timezone
from s3transfer.exceptions import RetriesExceededError  # type: ignore[import-untyped]

from ssdd_eval import SSDDError

from ..models import LooseFile, Submission

log = logging.getLogger(__name__)
ABANDONED_AFTER = timedelta(hours=1)
# The last comes when a download breaks off again and again.
STORAGE_ERRORS = (OSError, BotoCoreError, ClientError, Boto3Error, RetriesExceededError)
OUTAGES = (OperationalError, *STORAGE_ERRORS)


class LostFile(SSDDError, FileNotFoundError):
    """The storage answers, but does not have the file whole. Waiting will not help."""


def read(name: str) -> bytes:
    with open_stored(name) as file:
        return file.read()


def open_stored(name: str) -> "File[bytes]":
    try:
        return default_storage.open(name)
    except FileNotFoundError:
        raise LostFile(f"The stored file {name} is missing from the server.") from None


def read_upload(submission: Submission) -> bytes:
    """A file of lines that was cut short would still be read, and get a wrong score."""
    data = read(str(submission.file))
    if len(data) != submission.file_size:
        raise LostFile(
            f"The stored file {submission.file} is damaged: "
            f"it has {len(data):,} bytes, and {submission.file_size:,} were uploaded."
        )
    return data


def for_each(action: Callable[[str], None], names: Iterable[str]) -> None:
    """Side by side, as each file's time goes in waiting for the disk or the bucket."""
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(action, names))


@contextmanager
def storing(contents: Mapping[str, bytes | Callable[[], bytes]]) -> Iterator[None]:
    """Write files under new names, then run the block in a transaction. If either fails, neither stays."""
    LooseFile.objects.bulk_create(LooseFile(name=name) for name in contents)

    def save(name: str) -> None:
        data = contents[name]
        default_storage.save(name, ContentFile(data() if callable(data) else data))

    try:
        for_each(save, contents)
        with transaction.atomic():
            yield
            if LooseFile.objects.filter(name__in=contents).delete()[0] < len(contents):
                raise TimeoutError("storing took so long that the sweep removed the first files")
    except BaseException:
        remove_loose(list(contents))
        raise


def discard(names: Iterable[str]) -> None:
    """Remove files once the surrounding transaction, which deletes their rows, commits."""
    loose = LooseFile.objects.bulk_create(LooseFile(name=name) for name in names if name)
    transaction.on_commit(lambda: remove_loose([file.name for file in loose]))


def remove_loose(names: list[str]) -> None:
    # The database is asked, because a commit may have gone through although its answer was lost.
    try:
        loose = LooseFile.objects.filter(name__in=names)
        for_each(default_storage.delete, [file.name for file in loose])
        loose.delete()
    except Exception:
        log.exception("could not remove files; the sweep will try again")


def remove_abandoned() -> None:
    abandoned = LooseFile.objects.filter(created_at__lt=timezone.now() - ABANDONED_AFTER)
    remove_loose(list(abandoned.values_list("name", flat=True)[:500]))
