"""When a cached thing changes, one thread makes it again while the others that want it wait."""

import threading
from contextlib import AbstractContextManager

LOCKS = [threading.Lock() for _ in range(256)]


def turn(key: str) -> AbstractContextManager:
    """Keys may share a lock, so never take one turn inside another."""
    return LOCKS[hash(key) % len(LOCKS)]
