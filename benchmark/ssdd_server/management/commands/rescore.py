import logging
import time
from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError
from django.db.models import QuerySet
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from ssdd_eval.options import with_flags

from ...jobs.executor import limit_memory, run_next
from ...models import Board, Hold, Rescore, Submission
from ...services import rescoring, scoring, upgrading, version_changes
from ..base import SiteCommand


class Command(SiteCommand):
    help = "Score the stale entries again, follow every open re-score to its end, and print what changed."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("ids", nargs="*", metavar="ID", help="these entries, stale or not")
        parser.add_argument("--all", action="store_true", help="every entry, stale or not")
        ending = parser.add_mutually_exclusive_group()
        ending.add_argument(
            "--no-wait", action="store_true", help="queue the entries for the workers, and return"
        )
        ending.add_argument(
            "--accept-losses",
            action="store_true",
            help="move the boards although entries fail, and leave them",
        )
        ending.add_argument("--cancel", action="store_true", help="end the open re-scores, and start none")

    def run(self, **options: Any) -> None:
        if options["cancel"]:
            return self.cancel()
        earlier = list(Rescore.objects.exclude(finished_at=None).values_list("pk", flat=True))
        rescores = Rescore.objects.exclude(pk__in=earlier).order_by("pk")
        upgrading.repack_rows()
        upgrading.adopt_protocol()
        chosen, description = choose(options["ids"], options["all"])
        if chosen.exists():
            rescoring.start(chosen, description)
        for rescore in rescoring.open_rescores().order_by("pk"):
            self.stdout.write(f"Queued {rescore}")
            if not options["no_wait"]:
                follow(rescore)
        if not options["no_wait"]:
            rescoring.advance()
        if options["accept_losses"]:
            for board in waiting_boards():
                if not version_changes.awaited_entries(board).exists():
                    version_changes.accept_losses(board.pk, version_changes.plan_digest(board))
        if not rescores.exists():
            self.stdout.write("Nothing to re-score.")
        failed = sum(self.report(rescore) for rescore in rescores.exclude(finished_at=None))
        if held := Submission.objects.filter(hold=Hold.HELD).count():
            self.stderr.write(f"Entries that wait for a review, under Held submissions: {held}.", str)
        if not options["no_wait"]:
            self.report_waiting_boards()
        if failed and not options["accept_losses"]:
            raise CommandError("Some entries failed. `ssdd-server rescore` tries the stale ones again.")

    def cancel(self) -> None:
        rescores = list(rescoring.open_rescores())
        for rescore in rescores:
            rescoring.cancel(rescore)
            self.stdout.write(f"Cancelled {rescore}")
        if not rescores:
            self.stdout.write("No re-score is open.")

    def report(self, rescore: Rescore) -> int:
        """Returns how many entries failed."""
        changes = rescoring.notable_changes(rescore)
        self.stdout.write(f"{'Cancelled' if rescore.cancelled else 'Finished'} {rescore}")
        for change in changes:
            entry = change.submission
            self.stdout.write(
                f"{entry.board}  {entry.pk}  {with_flags(change.summary)}  {entry.method}, by {entry.owner}"
            )
        failed = sum(bool(change.error) for change in changes)
        self.stdout.write(
            f"{rescore.changes.count()} re-scored: {len(changes) - failed} changed, {failed} failed."
        )
        return failed

    def report_waiting_boards(self) -> None:
        at_risk = False
        for board in waiting_boards():
            lost = [
                f"{entry.pk} ({entry.method}, by {entry.owner})"
                for entry in version_changes.lost_entries(board)
            ]
            reason = f"its move would lose {', '.join(lost)}" if lost else "it has stale entries"
            self.stdout.write(f"{board} still shows {board.version}: {reason}.")
            at_risk = at_risk or bool(lost)
        if at_risk:
            raise CommandError(
                "A move would lose entries, so its board waits. Mend the cause and run this again, "
                "or add --accept-losses to move it without them."
            )


def choose(ids: list[str], everything: bool) -> tuple[QuerySet[Submission], str]:
    if everything:
        return Submission.objects.all(), "all entries"
    if not ids:
        return rescoring.stale_entries(), "stale entries"
    chosen = Submission.objects.filter(pk__in=ids)
    if unknown := set(ids) - set(chosen.values_list("pk", flat=True)):
        raise CommandError(f"There is no entry {', '.join(sorted(unknown))}.")
    return chosen, "chosen entries"


def waiting_boards() -> QuerySet[Board]:
    return Board.objects.exclude(next_version=None)


def follow(rescore: Rescore) -> None:
    """This process scores too, so that the re-score ends on a site whose workers are stopped."""
    limit_memory()
    logging.getLogger("ssdd_server.jobs").setLevel(logging.WARNING)  # a line for each job would bury the bar
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True)) as bar:
        task = bar.add_task("Re-scoring")
        while rescore.finished_at is None:
            until = time.monotonic() + 0.5
            while time.monotonic() < until and run_next(scoring.ALL_FILES):
                pass
            rescoring.advance()
            rescore.refresh_from_db()
            done, total = rescoring.progress(rescore)
            waiting = " ".join(rescoring.delays(rescore))
            bar.update(task, completed=done, total=total, description=waiting or "Re-scoring")
            if rescore.finished_at is None:
                time.sleep(max(0, until - time.monotonic()))
