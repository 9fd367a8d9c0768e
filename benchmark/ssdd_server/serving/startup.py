"""What happens before a site's processes start."""

import gc
import logging
import tempfile
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.urls import reverse

import ssdd_eval
from ssdd_eval.datasets import write_demo
from ssdd_eval.options import with_flags

from ..locks import set_up_lock
from ..models import Board, Dataset
from ..services import labels, loading, references, removal, upgrading

log = logging.getLogger(__name__)
REMOVED = "SSDD_DATA names a dataset that the staff removed; `load_dataset` brings it back"


def migrate() -> None:
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        with set_up_lock():
            call_command("migrate", interactive=False, verbosity=0, skip_checks=True)


def prepare_boards() -> None:
    """Upgrades what an earlier release left, loads the data, and enters the reference detectors."""
    upgrading.repack_rows()
    upgrading.rescore_for_new_protocol()
    upgrading.add_boards_of_new_tasks()
    load_data()
    for dataset in Dataset.objects.all():
        enter_references(dataset)


def load_data() -> None:
    if settings.SSDD_DATA:
        try:
            source = ssdd_eval.load_dataset(settings.SSDD_DATA)
            if removal.was_removed(source.name):
                log.warning(REMOVED, extra={"dataset": source.name})
            elif not loading.was_loaded(source):  # a restart must not undo the operator's corrections
                loading.load(source)
        except ssdd_eval.SSDDError as error:
            if not Dataset.objects.exists():
                raise
            log.error(
                "SSDD_DATA was not loaded, so the site goes on with the data that it has",
                extra={"error": with_flags(str(error))},
            )
    elif not Dataset.objects.exists() and not removal.was_removed("demo"):
        with tempfile.TemporaryDirectory() as folder:
            loading.load(ssdd_eval.load_dataset(write_demo(Path(folder))))


def enter_references(dataset: Dataset) -> None:
    try:
        references.enter_all(dataset)
    except Exception:  # the site is of use without them, and the next start tries again
        log.exception("could not enter the reference detectors", extra={"dataset": dataset.name})


def warm_up() -> None:
    """Imports and reads once, before forking, what each process would on its first request or job."""
    reverse("healthz")
    for board in Board.objects.select_related("version__snapshot"):
        try:
            ssdd_eval.TASKS[board.task].label_hash(labels.for_scoring(board.newest_version))
        except ssdd_eval.SSDDError as error:  # the other datasets can still be served
            log.error("labels are lost; load them again", extra={"board": str(board), "error": str(error)})
    gc.freeze()
