"""A lock that all of a site's processes share, and that ends with the process that has it."""

import fcntl
import hashlib
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from django.conf import settings
from django.db import Error, connection


def site_lock(name: str) -> AbstractContextManager[None]:
    """Waits until nobody else has the lock of that name. It opens no transaction, so other writers go on."""
    number = int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], "big", signed=True)
    return advisory_lock(number) if connection.vendor == "postgresql" else file_lock(number)


def set_up_lock() -> AbstractContextManager[None]:
    """For migrating, loading and removing, on any machine. Take it before any transaction, and only once."""
    return site_lock("set-up")


@contextmanager
def advisory_lock(number: int) -> Iterator[None]:
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [number])
    try:
        yield
    finally:
        try:
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_unlock(%s)", [number])
        except Error:
            connection.close()  # the lock ends with it


@contextmanager
def file_lock(number: int) -> Iterator[None]:
    """A site on SQLite runs on one machine."""
    path = settings.SSDD_HOME / f"{abs(number):x}.lock"  # an empty file fits on a full disk
    while True:
        with path.open("w") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            if os.fstat(file.fileno()).st_nlink == 0:  # its last owner removed it while we waited
                continue
            try:
                yield
            finally:
                path.unlink(missing_ok=True)
            return
