"""What happens before a site's processes start."""

import gc
import logging
import secrets
import tempfile
from contextlib import AbstractContextManager
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.urls import reverse

import ssdd_eval
from ssdd_eval.datasets import write_demo

from ..locks import site_lock
from ..models import Board, Dataset
from ..services import accounts, datasets, loading, rescoring
from ..signals import dataset_ready

log = logging.getLogger(__name__)


def alone() -> AbstractContextManager[None]:
    """One at a time, as commands may be started side by side on a new site, and on several machines."""
    return site_lock("set-up")


def migrate() -> None:
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        with alone():
            call_command("migrate", interactive=False, verbosity=0, skip_checks=True)


def load_data() -> None:
    if settings.SSDD_DATA:
        try:
            source = ssdd_eval.load_dataset(settings.SSDD_DATA)
            if not loading.was_loaded(source):  # a restart must not undo the operator's corrections
                loading.load(source)
        except ssdd_eval.SSDDError as error:
            if not Dataset.objects.exists():
                raise
            log.error(
                "SSDD_DATA was not loaded, so the site goes on with the data that it has",
                extra={"error": ssdd_eval.with_flags(str(error))},
            )
    elif not Dataset.objects.exists():
        with tempfile.TemporaryDirectory() as folder:
            loading.load(ssdd_eval.load_dataset(write_demo(Path(folder))))


def adopt_protocol() -> None:
    if outdated := loading.adopt_protocol():
        rescoring.start(rescoring.stale().filter(board__in=outdated), "new scoring protocol")


def announce(dataset: Dataset) -> None:
    """A receiver that fails is logged by Django, and does not keep the site down."""
    dataset_ready.send_robust(sender=Dataset, dataset=dataset)


def create_admin() -> tuple[str, str] | None:
    """The name and password of a new administrator, if the site has none who can sign in."""
    if accounts.administrators().exists():
        return None
    taken = User.objects.filter(username__iexact="admin").exists()
    name, password = f"admin-{secrets.token_hex(2)}" if taken else "admin", secrets.token_urlsafe(12)
    User.objects.create_superuser(name, password=password)
    return name, password


def warm_up() -> None:
    """Import and read once, before forking, what each process would on its first request or job."""
    reverse("healthz")
    for board in Board.objects.select_related("version__snapshot"):
        try:
            datasets.labels(board.newest_version).label_hash(board.task)
        except ssdd_eval.SSDDError as error:  # the other datasets can still be served
            log.error("labels are lost; load them again", extra={"board": str(board), "error": str(error)})
    gc.freeze()
