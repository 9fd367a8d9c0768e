"""`ssdd-server` with short leases, on which an entry's method name can make its job misbehave."""

import os
import signal
from datetime import timedelta

import django

from ssdd_server import manage


def poison():
    from ssdd_server.jobs import queue, scoring, watchdog
    from ssdd_server.serving import supervisor

    score_file = scoring.score_file

    def misbehave(job, resamples):
        if job.submission.method == "kills its worker":
            os.kill(os.getpid(), signal.SIGKILL)
        if job.submission.method == "takes all memory":
            bytearray(3 * 2**30)
        return score_file(job, resamples)

    scoring.score_file = misbehave
    queue.LEASE = timedelta(seconds=0.6)
    watchdog.IDLE_SECONDS = float(os.environ.get("IDLE_SECONDS", watchdog.IDLE_SECONDS))
    supervisor.RESTART_SECONDS = 0.1


if __name__ == "__main__":
    manage.use_settings()
    django.setup()
    poison()
    manage.main()
