"""`ssdd-server` with shorter waits, on which an entry's method name can make its job misbehave."""

import os
import signal
import sys
import time
from datetime import timedelta
from pathlib import Path

import django

from ssdd_server import manage


def program(lease, watchdog=10):
    return (sys.executable, __file__, str(lease), str(watchdog))


def poison(lease, idle):
    from ssdd_server.jobs import queue, scoring, watchdog
    from ssdd_server.serving import supervisor

    score_file = scoring.score_file

    def misbehave(job, resamples):
        if job.submission.method == "kills its worker":
            os.kill(os.getpid(), signal.SIGKILL)
        if job.submission.method == "takes all memory":
            bytearray(3 * 2**30)
        while job.submission.method == "waits" and not Path(job.submission.description).exists():
            time.sleep(0.05)
        return score_file(job, resamples)

    scoring.score_file = misbehave
    queue.LEASE = timedelta(seconds=lease)
    watchdog.IDLE_SECONDS = idle
    supervisor.RESTART_SECONDS = 0.1


if __name__ == "__main__":
    manage.use_settings()
    django.setup()
    poison(float(sys.argv.pop(1)), float(sys.argv.pop(1)))
    manage.main()
