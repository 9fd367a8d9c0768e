"""Loaded datasets, read back from storage."""

from functools import lru_cache

import ssdd_eval
from ssdd_eval.datasets import load_snapshot

from ..errors import Invalid
from ..models import Board, LabelVersion
from . import files


def labels(version: LabelVersion) -> ssdd_eval.Dataset:
    """Everything but the pixels, which are models.Image."""
    return read_snapshot(str(version.snapshot.file))


@lru_cache(maxsize=8)
def read_snapshot(name: str) -> ssdd_eval.Dataset:
    return load_snapshot(files.read(name))


def find_board(dataset: str | None, task: str) -> Board:
    """With no dataset named, the site's first: a real one before the demo."""
    boards = list(Board.objects.select_related("dataset", "version__snapshot"))
    name = dataset or (boards[0].dataset.name if boards else None)
    for board in boards:
        if (board.dataset.name, board.task) == (name, task):
            return board
    known = ", ".join(map(str, boards)) or "none"
    raise Invalid(f"There is no board for dataset {name!r} and task {task!r}. The boards are: {known}.")
