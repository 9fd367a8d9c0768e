"""Long lists of ids, a part at a time."""

from collections.abc import Iterator

BATCH_SIZE = 500  # keeps memory flat, and each query within SQLite's limit on parameters


def in_batches[T](items: list[T]) -> Iterator[list[T]]:
    for start in range(0, len(items), BATCH_SIZE):
        yield items[start : start + BATCH_SIZE]
