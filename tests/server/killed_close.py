"""For a site's shell. Closes the challenge `quay`, and is killed before each write in turn."""

import os
import signal
from datetime import timedelta
from itertools import count

from django.db import connection
from django.utils import timezone

from ssdd_server.models import BoardRow, Challenge, Evaluation, Submission
from ssdd_server.services import closing
from tests.server.processes import wait_for


def state():
    finals = Submission.objects.filter(board__dataset__name="quay-final")
    return (
        Challenge.objects.values_list("closed_at", "finished_at").get(name="quay"),
        finals.count(),
        finals.filter(public=True).count(),
        Evaluation.objects.filter(submission__in=finals).count(),
        BoardRow.objects.filter(submission__in=finals).count(),
    )


def advance_but_die_before_write(number):
    """Returns whether it died."""
    writes = count()

    def execute(run, sql, *arguments):
        if not sql.startswith(("SELECT", "BEGIN")) and next(writes) == number:
            os.kill(os.getpid(), signal.SIGKILL)
        return run(sql, *arguments)

    connection.close()
    if (child := os.fork()) == 0:
        with connection.execute_wrapper(execute):
            closing.advance()
        os._exit(0)
    return os.waitpid(child, 0)[1] != 0


def main():
    later = timezone.now() + timedelta(days=30)
    timezone.now = lambda: later  # only here, so that the site's own sweep leaves the challenge alone
    for step in ("close", "finish"):
        wait_for(lambda: not closing.is_scoring(Challenge.objects.get(name="quay")))
        before, kills = state(), 0
        while advance_but_die_before_write(kills):
            assert state() == before, (step, kills)
            kills += 1
        assert kills >= 4 and state() != before, (step, kills)
