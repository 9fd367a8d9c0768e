"""Bounds the work that reading prediction files costs a web process.

A file's size says little of that work, so each file first gets a short try. One that needs more is costly.
Costly files are read one at a time, and only a few requests may wait for them.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.conf import settings

from ssdd_eval import Dataset, Refusal

from ..errors import Unavailable
from ..isolation.calls import OverLimit, call
from ..isolation.limits import Limits

# About ten times what a detector's file takes.
SHORT_TRY_SECONDS, SHORT_TRY_SECONDS_PER_IMAGE, SHORT_TRY_MB = 0.2, 0.0002, 1024
LARGE_BYTES = 16 * 2**20  # such a file is costly without a try
# A third of an ordinary process's share. With less, a busy site would keep a large upload waiting too long.
COSTLY_NICENESS = 5
MAX_WAIT_SECONDS = 30
BUSY = "The server is busy with large files. Try again in a few seconds."

# A request that waits blocks a thread, so these are half of the threads that each kind of request has.
POST_SLOTS, VIEW_SLOTS = threading.Semaphore(3), threading.Semaphore(6)
READER_SLOT, RESAMPLER_SLOT = threading.Semaphore(), threading.Semaphore()


def short_try_seconds(dataset: Dataset) -> float:
    return SHORT_TRY_SECONDS + SHORT_TRY_SECONDS_PER_IMAGE * len(dataset.test.names)


def try_briefly[T](read: Callable[[], T], dataset: Dataset) -> T | None:
    """None if the file is costly."""
    seconds = short_try_seconds(dataset)
    try:
        return call(read, Limits(seconds, min(SHORT_TRY_MB, settings.SSDD_JOB_MEMORY_MB)))
    except OverLimit, ChildProcessError:
        return None


@contextmanager
def slot(slots: threading.Semaphore, timeout: float = 0, busy: str = BUSY) -> Iterator[None]:
    """Takes one of the slots for the block, or says that the server is busy."""
    if not slots.acquire(timeout=timeout):
        raise Unavailable(busy, 5)
    try:
        yield
    finally:
        slots.release()


def resample[T](load: Callable[[], Callable[[], T]], *, costly: bool) -> T:
    """Anyone can ask this of many files, so even ordinary ones are read one at a time, at a low priority."""
    with slot(VIEW_SLOTS):
        return read_costly(load, READER_SLOT if costly else RESAMPLER_SLOT)


def read_costly[T](load: Callable[[], Callable[[], T]], reader: threading.Semaphore = READER_SLOT) -> T:
    """`load` is called only when the reader is free, so that the files that wait take no memory."""
    seconds, megabytes = settings.SSDD_JOB_SECONDS, settings.SSDD_JOB_MEMORY_MB
    with slot(reader, MAX_WAIT_SECONDS):
        try:
            return call(load(), Limits(seconds, megabytes, COSTLY_NICENESS))
        except OverLimit:
            raise Refusal(
                f"Reading this file takes more than this site's limit of {seconds} s or {megabytes} MB. "
                "Send fewer detections, or simpler masks."
            ) from None
        except ChildProcessError:
            raise Unavailable("Reading the file was interrupted. Try again.", 5) from None
