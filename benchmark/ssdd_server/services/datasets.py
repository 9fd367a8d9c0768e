"""Loaded datasets, read back from storage."""

from dataclasses import replace
from functools import lru_cache

import ssdd_eval
from ssdd_eval.datasets import load_snapshot

from ..errors import Invalid
from ..models import Board, LabelVersion
from . import files
from .turns import turn


def labels(version: LabelVersion) -> ssdd_eval.Dataset:
    """Everything but the pixels, which are models.Image."""
    snapshot = version.snapshot
    with turn(("labels", snapshot.pk)):
        return read_labels(str(snapshot.file), snapshot.correction, tuple(snapshot.withdrawn.items()))


@lru_cache(maxsize=8)
def read_labels(file: str, correction: str, withdrawn: tuple[tuple[str, int], ...]) -> ssdd_eval.Dataset:
    """A snapshot's file, with what its row has learnt since the file was written."""
    return replace(load_snapshot(files.read(file)), correction=correction, withdrawn=dict(withdrawn))


def find_board(dataset: str | None, task: str) -> Board:
    """With no dataset named, the site's first: a real one before the demo."""
    boards = list(Board.objects.select_related("dataset", "version__snapshot"))
    name = dataset or (boards[0].dataset.name if boards else None)
    for board in boards:
        if (board.dataset.name, board.task) == (name, task):
            return board
    known = ", ".join(map(str, boards)) or "none"
    raise Invalid(f"There is no board for dataset {name!r} and task {task!r}. The boards are: {known}.")
