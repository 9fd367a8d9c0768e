"""Uploads to a site whose processes and services are being killed. Both a test and a benchmark run it."""

import os
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import cycle, islice
from pathlib import Path

import httpx
import redis

from tests.server.processes import SSDD_SERVER, Site, wait_for

UNFINISHED = "SELECT id, attempts FROM ssdd_evaluation WHERE status IN ('queued', 'running')"
RUNNING = "SELECT id, attempts FROM ssdd_evaluation WHERE status = 'running'"
CURRENT = """
    SELECT s.id, e.status,
        (SELECT count(*) FROM ssdd_evaluation WHERE submission_id = s.id),
        (SELECT count(*) FROM ssdd_score WHERE evaluation_id = e.id AND subset = 'all')
    FROM ssdd_submission s JOIN ssdd_evaluation e ON e.id = s.evaluation_id WHERE NOT s.reference
"""


def children(parent):
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, its_parent = stat.read_text().rpartition(")")[2].split()[:2]
            if int(its_parent) == parent and state != "Z":
                found.append(int(stat.parent.name))
    return found


def family(pid):
    return [pid, *(member for child in children(pid) for member in family(child))]


def kill(pids):
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


class FaultRun:
    """`files` holds each file's task, bytes and right report. `broker` and `database` may be None."""

    def __init__(self, web, worker, files, broker, database):
        self.web, self.worker, self.files, self.broker, self.database = web, worker, files, broker, database
        self.token = web.token("alice")
        self.accepted = {}  # the id of each upload, by its number
        self.faults, self.retries = Counter(), Counter()
        self.frozen_uploads, self.frozen_boards = [], []  # seconds
        self.frozen = False
        self.senders = ThreadPoolExecutor(4)

    def kinds(self):
        kinds = [self.kill_pool_children, self.kill_whole_worker, self.kill_web_workers]
        kinds += [self.kill_gunicorn_and_sweep]
        return kinds + ([self.freeze_redis, self.flush_redis, self.stop_redis] if self.broker else [])

    def run(self, kinds, rounds, batch, outage_seconds):
        """Each round sends `batch` uploads under one fault. An outage lasts at least `outage_seconds`."""
        self.batch, self.outage_seconds = batch, outage_seconds
        with self.senders:
            for fault in islice(cycle(kinds), rounds):
                fault()
                self.faults[fault.__name__] += 1
            self.recovery_seconds = self.recover()
            for _ in range(10):  # a job is so short that every kill can miss it
                if not self.interrupted:
                    self.kill_pool_children()
                    self.recover()
        assert self.interrupted, "no job was cut short, so the run shows nothing"
        self.check_scores()
        self.check_files()
        self.check_that_the_worker_is_back()
        self.stalls = len(self.worker.events("Celery has stopped taking wake-ups"))

    def recover(self):
        """The seconds until every upload is scored."""
        started = time.monotonic()
        wait_for(lambda: not self.web.query(UNFINISHED), 60, "every upload to be scored", pause=0.1)
        self.interrupted = self.web.query("SELECT count(*) FROM ssdd_evaluation WHERE attempts > 1")[0][0]
        return time.monotonic() - started

    def upload(self, number):
        """As the client does: again under the same key, until the server has answered."""
        task, data, _ = self.files[number % len(self.files)]

        def accepted():
            started = time.monotonic()
            try:
                answer = self.web.upload(
                    self.token, data, task, f"run {number}", f"key {number}", public=True
                )
            except httpx.TransportError:
                self.retries["connection"] += 1
                return None
            if answer.status_code == 503:
                self.retries["503"] += 1
                return None
            assert answer.status_code == 202, answer.text
            if self.frozen:
                self.frozen_uploads.append(time.monotonic() - started)
            return answer.json()["id"]

        self.accepted[number] = wait_for(accepted, what=f"upload {number}", pause=0.2)

    @contextmanager
    def uploading(self):
        first = len(self.accepted)
        sent = [self.senders.submit(self.upload, first + index) for index in range(self.batch)]
        yield sent
        for upload in sent:
            upload.result()

    def while_a_job_runs(self, strike):
        earlier = set(self.web.query(RUNNING))
        with self.uploading() as sent:

            def running_or_too_late():
                late = all(upload.done() for upload in sent) and not set(self.web.query(UNFINISHED)) - earlier
                return set(self.web.query(RUNNING)) - earlier or late

            wait_for(running_or_too_late, what="a job to start", pause=0.005)
            strike()

    def while_uploads_arrive(self, strike):
        with self.uploading() as sent:
            sent[0].result()
            strike()

    def role(self, site, name):
        return [event["child"] for event in site.events("started") if event["role"] == name][-1]

    def kill_pool_children(self):
        parent = self.role(self.worker, "celery") if self.broker else self.worker.process.pid
        victims = wait_for(lambda: children(parent), what="the pool")
        self.while_a_job_runs(lambda: kill(victims))

    def kill_whole_worker(self):
        self.while_a_job_runs(lambda: kill(family(self.worker.process.pid)))
        self.worker.process.wait()
        self.worker.start()  # as Docker or systemd would

    def kill_web_workers(self):
        self.while_uploads_arrive(lambda: kill(children(self.role(self.web, "web"))))

    def kill_gunicorn_and_sweep(self):
        self.while_uploads_arrive(lambda: kill([self.role(self.web, "web"), self.role(self.web, "sweep")]))

    def freeze_redis(self):
        self.read_board()  # gunicorn may still be coming back from an earlier fault
        self.broker.process.send_signal(signal.SIGSTOP)
        self.frozen, until = True, time.monotonic() + self.outage_seconds
        with self.uploading():
            pass
        while not self.frozen_boards or time.monotonic() < until:
            started = time.monotonic()
            self.web.http.get("/leaderboards/", follow_redirects=True).raise_for_status()
            self.frozen_boards.append(time.monotonic() - started)
            time.sleep(0.2)
        health = self.web.http.get("/healthz").json()
        assert (health["status"], health["broker"]) == ("degraded", "down")
        self.frozen = False
        self.broker.process.send_signal(signal.SIGCONT)

    def flush_redis(self):
        with redis.Redis.from_url(self.broker.url) as client, self.uploading() as sent:
            while not all(upload.done() for upload in sent):
                client.flushall()
                time.sleep(0.005)

    def stop_redis(self):
        self.while_uploads_arrive(lambda: self.broker.stop(signal.SIGKILL))
        time.sleep(self.outage_seconds)
        self.broker.start()

    def crash_postgres(self):
        def crash():
            self.database.stop()
            time.sleep(self.outage_seconds)
            self.database.start()

        self.while_uploads_arrive(crash)

    def read_board(self, **query):
        def answered():
            with suppress(httpx.TransportError):
                return self.web.board(self.files[0][2]["dataset"], **query)

        return wait_for(answered, what="the board")

    def check_scores(self):
        assert sorted(self.web.query(CURRENT)) == sorted(
            (id, "scored", 1, 1) for id in self.accepted.values()
        )
        shown = {
            row["id"]: row["metrics"]
            for task in {task for task, _, _ in self.files}
            for page in (1, 2)
            for row in self.read_board(task=task, page=page, page_size=500)["entries"]
        }
        for number, id in self.accepted.items():
            right = self.files[number % len(self.files)][2]
            assert self.web.entry(self.token, id)["report"] == right
            assert shown[id] == right["subsets"]["all"]

    def check_files(self):
        """A file that a killed process left is on the sweep's list."""
        folder = self.web.home / "files"
        for number, id in self.accepted.items():
            assert (folder / "uploads" / id).read_bytes() == self.files[number % len(self.files)][1]
        known = self.web.query("SELECT file FROM ssdd_submission UNION SELECT name FROM ssdd_loosefile")
        assert {(str(path.relative_to(folder)),) for path in folder.glob("uploads/*")} <= set(known)

    def check_that_the_worker_is_back(self):
        """The sweep alone could have scored all the rest."""
        task, data, _ = self.files[0]

        def scored_by_the_worker():
            id = self.web.submit(self.token, data, task=task)["id"]
            time.sleep(0.2)  # the log line follows the commit
            return id in [event["submission"] for event in self.worker.events("scored")]

        wait_for(scored_by_the_worker, what="the worker to score again")


@contextmanager
def fault_run(data, files, broker=None, database=None, program=SSDD_SERVER):
    variables = {"program": program, "SSDD_DATA": data, "SSDD_DAILY_QUOTA": 10_000}
    if broker:
        variables |= {"REDIS_URL": broker.url, "DATABASE_URL": database.migrated_database()}
    with (
        Site("serve", "--no-worker", **variables) as web,
        Site("worker", SSDD_HOME=web.home, **variables) as worker,
    ):
        yield FaultRun(web, worker, files, broker, database)
