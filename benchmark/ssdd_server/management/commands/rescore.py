import logging
import time
from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError
from django.db.models import QuerySet
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from ssdd_eval import with_flags

from ...jobs.limits import limit_memory
from ...jobs.scoring import score_next
from ...models import Board, Hold, Rescore, Submission
from ...services import loading, moves, rescoring
from ..base import SiteCommand


class Command(SiteCommand):
    help = "Score the stale entries again, follow every open run to its end, and print what changed."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("ids", nargs="*", metavar="ID", help="these entries, stale or not")
        parser.add_argument("--all", action="store_true", help="every entry, stale or not")
        ending = parser.add_mutually_exclusive_group()
        ending.add_argument(
            "--no-wait", action="store_true", help="queue the run for the workers, and return"
        )
        ending.add_argument(
            "--accept-losses",
            action="store_true",
            help="move the boards although entries fail, and leave them",
        )
        ending.add_argument("--cancel", action="store_true", help="end the open runs, and start none")

    def run(self, **options: Any) -> None:
        if options["cancel"]:
            return self.cancel()
        earlier = list(Rescore.objects.exclude(finished_at=None).values_list("pk", flat=True))
        runs = Rescore.objects.exclude(pk__in=earlier).order_by("pk")
        loading.adopt_protocol()
        chosen, description = choose(options["ids"], options["all"])
        if chosen.exists():
            rescoring.start(chosen, description)
        for run in rescoring.open_runs().order_by("pk"):
            self.stdout.write(f"Queued {run}")
            if not options["no_wait"]:
                follow(run)
        if not options["no_wait"]:
            rescoring.settle()
        if options["accept_losses"]:
            for board in waiting_boards():
                if not moves.untried(board).exists():
                    moves.accept_losses(board.pk, moves.plan(board))
        if not runs.exists():
            self.stdout.write("Nothing to re-score.")
        failed = sum(self.report(run) for run in runs.exclude(finished_at=None))
        if held := Submission.objects.filter(hold=Hold.HELD).count():
            self.stderr.write(f"Entries that wait for a review, under Held submissions: {held}.", str)
        if not options["no_wait"]:
            self.report_waiting_boards()
        if failed and not options["accept_losses"]:
            raise CommandError("Some entries failed. `ssdd-server rescore` tries the stale ones again.")

    def cancel(self) -> None:
        runs = list(rescoring.open_runs())
        for run in runs:
            rescoring.cancel(run)
            self.stdout.write(f"Cancelled {run}")
        if not runs:
            self.stdout.write("No run is open.")

    def report(self, run: Rescore) -> int:
        """Returns how many entries failed."""
        changes = rescoring.differences(run)
        self.stdout.write(f"{'Cancelled' if run.cancelled else 'Finished'} {run}")
        for change in changes:
            entry = change.submission
            self.stdout.write(
                f"{entry.board}  {entry.pk}  {with_flags(change.summary)}  {entry.method}, by {entry.owner}"
            )
        failed = sum(bool(change.error) for change in changes)
        self.stdout.write(
            f"{run.changes.count()} re-scored: {len(changes) - failed} changed, {failed} failed."
        )
        return failed

    def report_waiting_boards(self) -> None:
        at_risk = False
        for board in waiting_boards():
            lost = [f"{entry.pk} ({entry.method}, by {entry.owner})" for entry in moves.losses(board)]
            reason = f"its move would lose {', '.join(lost)}" if lost else "it has stale entries"
            self.stdout.write(f"{board} still shows {board.version}: {reason}.")
            at_risk |= bool(lost)
        if at_risk:
            raise CommandError(
                "A move would lose entries, so its board waits. Mend the cause and run this again, "
                "or add --accept-losses to move it without them."
            )


def choose(ids: list[str], everything: bool) -> tuple[QuerySet[Submission], str]:
    if everything:
        return Submission.objects.all(), "all entries"
    if not ids:
        return rescoring.stale(), "stale entries"
    chosen = Submission.objects.filter(pk__in=ids)
    if unknown := set(ids) - set(chosen.values_list("pk", flat=True)):
        raise CommandError(f"There is no entry {', '.join(sorted(unknown))}.")
    return chosen, "chosen entries"


def waiting_boards() -> QuerySet[Board]:
    return Board.objects.exclude(next_version=None)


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
            waiting = " ".join(rescoring.delays(run))
            bar.update(task, completed=done, total=total, description=waiting or "Re-scoring")
            if run.finished_at is None:
                time.sleep(max(0, until - time.monotonic()))
