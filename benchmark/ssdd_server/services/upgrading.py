"""Brings the boards that an earlier release made in line with this one. Doing it again changes nothing."""

import logging

from django.db import transaction

from ssdd_eval import TASKS, SSDDError
from ssdd_eval.protocol import PROTOCOL_VERSION

from ..models import UNFINISHED, Board, Dataset, Evaluation, LabelVersion, Status
from . import labels, loading, rescoring

log = logging.getLogger(__name__)


@transaction.atomic
def adopt_protocol() -> list[Board]:
    """Gives a new version to each board that was scored by an older protocol, and returns those boards."""
    boards = Board.objects.order_by("pk")
    outdated = [board for board in boards if board.newest_version.protocol < PROTOCOL_VERSION]
    for board in outdated:
        former = board.newest_version
        version = loading.add_version(former.snapshot, labels.for_scoring(former), board.task)
        waiting = Evaluation.objects.filter(UNFINISHED, submission__board=board)
        # Ending their leases keeps a worker of the older release from finishing one.
        waiting.update(version=version, status=Status.QUEUED, lease_until=None)
    return outdated


def rescore_for_new_protocol() -> None:
    if outdated := adopt_protocol():
        rescoring.start(rescoring.stale_entries().filter(board__in=outdated), "new scoring protocol")


def add_boards_of_new_tasks() -> None:
    """The labels come from a board that uses the same kind, so the dataset's files are not needed."""
    for dataset in Dataset.objects.all():
        existing = {board.task: board for board in dataset.boards.all()}
        by_label_kind = {TASKS[name].label_kind: board for name, board in existing.items()}
        for name, task in TASKS.items():
            if name not in existing and task.label_kind in by_label_kind:
                add_board(name, by_label_kind[task.label_kind].newest_version)


@transaction.atomic
def add_board(task: str, same_labels: LabelVersion) -> None:
    try:
        source = labels.for_scoring(same_labels)
    except SSDDError as error:  # the next start tries again
        log.error("no board is added, as the labels are lost", extra={"task": task, "error": str(error)})
    else:
        loading.add_version(same_labels.snapshot, source, task)
