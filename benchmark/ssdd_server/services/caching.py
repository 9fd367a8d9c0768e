"""What a web process keeps of the things that it makes for every visitor."""

import hashlib
from collections import OrderedDict
from collections.abc import Callable
from typing import Any, TypeVar

from django.core.cache import caches
from django.core.cache.backends.locmem import LocMemCache

from ..models import Board
from .turns import turn

MOST_BYTES = 64 * 2**20
T = TypeVar("T")


class BoundedCache(LocMemCache):
    """Django bounds only the number of values. This bounds their bytes too, but always keeps the newest."""

    _cache: OrderedDict[str, bytes]  # the most recently used come first
    _expire_info: dict[str, float | None]

    def _set(self, key: str, value: bytes, timeout: Any) -> None:
        super()._set(key, value, timeout)  # type: ignore[misc]
        size = sum(map(len, self._cache.values()))
        while size > MOST_BYTES and len(self._cache) > 1:
            oldest, dropped = self._cache.popitem()
            del self._expire_info[oldest]
            size -= len(dropped)


def cached(board: Board, what: tuple, make: Callable[[], T]) -> T:
    """Made once for each revision of the board, however many ask together. `what` holds all of its inputs."""
    return _made_once((board.pk, board.version_id, board.revision, what), make)


def cached_for_labels(board: Board, what: tuple, make: Callable[[], T]) -> T:
    """For what depends on the board's labels, and not on its entries."""
    return _made_once((str(board.version.snapshot.file), what), make)


def _made_once(inputs: tuple, make: Callable[[], T]) -> T:
    key = hashlib.sha256(repr(inputs).encode()).hexdigest()
    with turn(key):
        if (value := caches["process"].get(key)) is None:
            value = make()
            caches["process"].set(key, value, timeout=None)
    return value
