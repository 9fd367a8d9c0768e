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
    from ssdd_server.jobs import celery_worker, leases
    from ssdd_server.services.scoring import Evaluations
    from ssdd_server.serving import supervisor

    work = Evaluations.work

    def misbehave(queue, job):
        if job.submission.method == "kills its worker":
            os.kill(os.getpid(), signal.SIGKILL)
        if job.submission.method == "takes all memory":
            bytearray(3 * 2**30)
        while job.submission.method == "waits" and not Path(job.submission.description).exists():
            time.sleep(0.05)
        return work(queue, job)

    Evaluations.work = misbehave
    leases.LEASE = timedelta(seconds=lease)
    celery_worker.IDLE_SECONDS = idle
    supervisor.RESTART_SECONDS = 0.1


if __name__ == "__main__":
    manage.use_settings()
    django.setup()
    poison(float(sys.argv.pop(1)), float(sys.argv.pop(1)))
    manage.main()
