import logging
import time
from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError
from django.db.models import QuerySet
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from ...jobs.limits import limit_memory
from ...jobs.scoring import score_next
from ...models import Board, Rescore, Submission
from ...services import loading, rescoring
from ..base import SiteCommand


class Command(SiteCommand):
    help = "Score the stale entries again, follow every open run to its end, and print what changed."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("ids", nargs="*", metavar="ID", help="these entries, stale or not")
        parser.add_argument("--all", action="store_true", help="every entry, stale or not")
        parser.add_argument(
            "--no-wait", action="store_true", help="queue the run for the workers, and return"
        )

    def run(self, **options: Any) -> None:
        runs = list(Rescore.objects.filter(finished_at=None))
        loading.adopt_protocol()
        chosen: QuerySet[Submission]
        if options["all"]:
            chosen, description = Submission.objects.all(), "all entries"
        elif options["ids"]:
            chosen, description = Submission.objects.filter(pk__in=options["ids"]), "chosen entries"
            if unknown := set(options["ids"]) - set(chosen.values_list("pk", flat=True)):
                raise CommandError(f"There is no entry {', '.join(sorted(unknown))}.")
        else:
            chosen, description = rescoring.stale(), "stale entries"
        if chosen.exists():
            runs.append(rescoring.start(chosen, description))
        if not runs:
            self.stdout.write("Nothing to re-score.")
        for run in runs:
            self.stdout.write(f"Queued {run}")
            if not options["no_wait"]:
                follow(run)
                self.report(run)

    def report(self, run: Rescore) -> None:
        changes = rescoring.differences(run)
        for change in changes:
            entry = change.submission
            self.stdout.write(f"{entry.board}  {entry.pk}  {change.summary}  {entry.method}")
        failed = sum(bool(change.error) for change in changes)
        self.stdout.write(
            f"{run.changes.count()} re-scored: {len(changes) - failed} changed, {failed} failed."
        )
        for board in Board.objects.exclude(next_version=None):
            self.stdout.write(f"{board} still shows {board.version}: it has stale entries.")


def follow(run: Rescore) -> None:
    """Also scores, so that a run ends on a site whose workers are stopped."""
    limit_memory()
    logging.getLogger("ssdd_server.jobs").setLevel(logging.WARNING)  # a line a job would bury the bar
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True)) as bar:
        task = bar.add_task("Re-scoring")
        while run.finished_at is None:
            until = time.monotonic() + 0.5
            while time.monotonic() < until and score_next():
                pass
            rescoring.settle()
            run.refresh_from_db()
            done, total = rescoring.progress(run)
            bar.update(task, completed=done, total=total)
            if run.finished_at is None:
                time.sleep(max(0, until - time.monotonic()))
