"""Keeps the stored files and the database in step, even across a crash."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta

from django.core.files.base import ContentFile, File
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone

from ..errors import LostFile
from ..models import LooseFile, Submission

log = logging.getLogger(__name__)
ABANDONED_AFTER = timedelta(hours=1)


def read(name: str) -> bytes:
    with open_stored(name) as file:
        return file.read()


def open_stored(name: str) -> File[bytes]:
    try:
        return default_storage.open(name)
    except FileNotFoundError:
        raise LostFile(f"The stored file {name} is missing from the server.") from None


def read_upload(entry: Submission) -> bytes:
    """A file of lines that was cut short would still be read, and get a wrong score."""
    data = read(str(entry.file))
    if len(data) != entry.file_size:
        raise LostFile(
            f"The stored file {entry.file} is damaged: "
            f"it has {len(data):,} bytes, and {entry.file_size:,} were uploaded."
        )
    return data


def in_parallel(action: Callable[[str], None], names: Iterable[str]) -> None:
    """Threads help, because most of a file's time is spent waiting for the disk or the bucket."""
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(action, names))


@contextmanager
def storing(contents: Mapping[str, bytes | Callable[[], bytes] | File[bytes]]) -> Iterator[None]:
    """Writes files under new names, and runs the block in a transaction. If either fails, neither stays."""
    LooseFile.objects.bulk_create(LooseFile(name=name) for name in contents)

    def save(name: str) -> None:
        data = contents[name]
        if not isinstance(data, File):
            data = ContentFile(data() if callable(data) else data)
        default_storage.save(name, data)

    try:
        in_parallel(save, contents)
        with transaction.atomic():
            yield
            still_there, _ = LooseFile.objects.filter(name__in=contents).delete()
            if still_there < len(contents):
                raise TimeoutError("storing took so long that the sweep removed the first files")
    except BaseException:
        remove_loose(list(contents))
        raise


def discard(names: Iterable[str]) -> None:
    """Removes files once the surrounding transaction, which deletes their owners, commits."""
    loose = LooseFile.objects.bulk_create(LooseFile(name=name) for name in names if name)
    transaction.on_commit(lambda: remove_loose([file.name for file in loose]))


def remove_loose(names: list[str]) -> None:
    # The database is asked, because a commit may have gone through although its answer was lost.
    try:
        loose = LooseFile.objects.filter(name__in=names)
        in_parallel(default_storage.delete, [file.name for file in loose])
        loose.delete()
    except Exception:
        log.exception("could not remove files; the sweep will try again")


def remove_abandoned() -> None:
    abandoned = LooseFile.objects.filter(created_at__lt=timezone.now() - ABANDONED_AFTER)
    remove_loose(list(abandoned.values_list("name", flat=True)[:500]))
