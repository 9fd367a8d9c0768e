"""When a cached thing changes, one thread makes it again while the others that want it wait."""

import threading
from collections.abc import Hashable
from contextlib import AbstractContextManager
from weakref import WeakValueDictionary

locks: WeakValueDictionary[Hashable, AbstractContextManager] = WeakValueDictionary()
adding = threading.Lock()


def turn(key: Hashable) -> AbstractContextManager:
    """The key's own lock, which exists for as long as a thread holds it or waits for it."""
    with adding:
        return locks.setdefault(key, threading.Lock())
