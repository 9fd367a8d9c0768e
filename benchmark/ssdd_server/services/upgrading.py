"""Brings the boards that an earlier release made in line with this one. Doing it again changes nothing."""

import logging

from django.db import transaction

from ssdd_eval import TASKS, SSDDError
from ssdd_eval.protocol import PROTOCOL_VERSION

from ..jobs.broker import wake_workers
from ..models import UNFINISHED, Board, Dataset, Evaluation, LabelVersion, Status
from . import boards, labels, loading, rescoring, rows, version_changes

log = logging.getLogger(__name__)


@transaction.atomic
def adopt_protocol() -> None:
    """Gives each board of an older protocol a next version, with the labels that the board shows.

    Other labels that were loaded wait behind that version. Only the operator moves a board to new labels.
    """
    for board in boards.lock_all(Board.objects.values_list("pk", flat=True)):
        if boards.is_upgrading(board) and not boards.has_begun_upgrade(board):
            begin_upgrade(board)


def begin_upgrade(board: Board) -> None:
    loaded = board.last_loaded_version
    board.next_version = under_this_protocol(board.version)
    unfinished = Evaluation.objects.filter(UNFINISHED, submission__board=board)
    # Ending their leases keeps a worker of the older release from finishing one.
    unfinished.update(status=Status.QUEUED, lease_until=None)
    if loaded.snapshot_id != board.version.snapshot_id:
        board.later_version = under_this_protocol(loaded)
        unfinished.filter(version=loaded).update(version=board.later_version)
    unfinished.exclude(version=board.later_version).update(version=board.next_version)
    board.save(update_fields=["next_version", "later_version"])
    boards.mark_changed(board)
    version_changes.apply_if_ready(board.pk)
    transaction.on_commit(wake_workers)  # they could not take the waiting uploads before


def under_this_protocol(version: LabelVersion) -> LabelVersion:
    """The labels are not read, so that a dataset whose labels are lost does not stop the site."""
    return LabelVersion.objects.create(
        snapshot=version.snapshot,
        task=version.task,
        number=loading.next_number(version.snapshot, version.task),
        label_hash=version.label_hash,
        content_hash=version.content_hash,
        protocol=PROTOCOL_VERSION,
        subsets=version.subsets,
    )


def rescore_for_new_protocol() -> None:
    """It also takes up an upgrade that was cut short or cancelled."""
    adopt_protocol()
    stale = rescoring.stale_entries().filter(board__version__protocol__lt=PROTOCOL_VERSION)
    if stale.exists():
        rescoring.start(stale, "new scoring protocol")


def repack_rows() -> None:
    """Makes a board's rows again if its task's metrics are not those that the rows have a place for."""
    for board_id in Board.objects.order_by("pk").values_list("pk", flat=True):
        with transaction.atomic():
            board = boards.lock(board_id)
            keys = list(TASKS[board.task].metrics)
            if board.metric_keys != keys:
                board.metric_keys = keys
                board.save(update_fields=["metric_keys"])
                rows.refresh(board, board.submissions.all())


def add_boards_of_new_tasks() -> None:
    """The labels come from a board that uses the same kind, so the dataset's files are not needed."""
    for dataset in Dataset.objects.filter(challenge=None):  # a challenge names its own tasks
        existing = {board.task: board for board in dataset.boards.all()}
        by_label_kind = {TASKS[name].label_kind: board for name, board in existing.items()}
        for name, task in TASKS.items():
            if name not in existing and task.label_kind in by_label_kind:
                add_board(name, by_label_kind[task.label_kind])


@transaction.atomic
def add_board(task: str, with_same_labels: Board) -> None:
    version = with_same_labels.last_loaded_version
    try:
        source = labels.for_scoring(version)
    except SSDDError as error:  # the next start tries again
        log.error("no board is added, as the labels are lost", extra={"task": task, "error": str(error)})
    else:
        loading.add_version(version.snapshot, source, task)
