"""What a web process keeps of the things that it makes for every visitor."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager
from typing import Any
from weakref import WeakValueDictionary

from django.core.cache import caches
from django.core.cache.backends.locmem import LocMemCache

from ..models import Board

MAX_BYTES = 64 * 2**20

_locks: WeakValueDictionary[Hashable, AbstractContextManager] = WeakValueDictionary()
_adding_a_lock = threading.Lock()


class BoundedCache(LocMemCache):
    """Django bounds only the number of values. This bounds their bytes too, but always keeps the newest."""

    _cache: OrderedDict[str, bytes]  # the most recently used come first
    _expire_info: dict[str, float | None]

    def _set(self, key: str, value: bytes, timeout: Any) -> None:
        super()._set(key, value, timeout)  # type: ignore[misc]
        size = sum(map(len, self._cache.values()))
        while size > MAX_BYTES and len(self._cache) > 1:
            oldest, dropped = self._cache.popitem()
            del self._expire_info[oldest]
            size -= len(dropped)


def cached[T](board: Board, key: tuple, make: Callable[[], T]) -> T:
    """Made once for each revision of the board. `key` must name all the other inputs of `make`."""
    return make_once((board.pk, board.version_id, board.revision, key), make)


def make_once[T](inputs: tuple, make: Callable[[], T]) -> T:
    """One thread makes the value, while the others that want it wait."""
    key = cache_key(inputs)
    with lock_for(key):
        if (value := caches["process"].get(key)) is None:
            value = make()
            caches["process"].set(key, value, timeout=None)
    return value


def cache_key(inputs: tuple) -> str:
    return hashlib.sha256(repr(inputs).encode()).hexdigest()


def lock_for(key: Hashable) -> AbstractContextManager:
    """A lock among this process's threads. It exists for as long as a thread has it or waits for it."""
    with _adding_a_lock:
        return _locks.setdefault(key, threading.Lock())
