import os
import signal
import sys

import redis

from ssdd_server.jobs.broker import WAKE_UP, app
from tests.needs import need
from tests.server import poisoned
from tests.server.faults import children
from tests.server.processes import Redis, Site, wait_for


def test_a_job_that_kills_its_worker_or_takes_all_memory_fails_alone(services, labels_path, sample):
    need(sys.platform == "linux", "the memory limit needs Linux")
    with Site(
        program=poisoned.program(lease=0.6), SSDD_DATA=labels_path, SSDD_JOB_MEMORY_MB=2000, **services
    ) as site:
        token = site.token("alice")
        methods = ("kills its worker", "takes all memory", "MyNet")
        ids = [site.upload(token, sample, method=method).json()["id"] for method in methods]
        killer, greedy, behind = (site.finished(token, id) for id in ids)

        assert (killer["status"], greedy["status"], behind["status"]) == ("failed", "failed", "scored")
        assert killer["error"].startswith("Scoring was cut short 5 times")
        assert site.query(f"SELECT attempts FROM ssdd_evaluation WHERE submission_id = '{ids[0]}'") == [(5,)]
        assert greedy["error"].startswith("Scoring needed more than the limit of 2000 MB.")
        assert site.submit(token, sample)["status"] == "scored"
        account = site.http.get("/api/v1/me", headers={"Authorization": f"Bearer {token}"}).json()
        assert account["quota_remaining"] == 18


def test_a_celery_that_has_stopped_consuming_is_restarted():
    need(sys.platform == "linux", "finding the pool's processes needs /proc")
    with (
        Redis() as broker,
        Site("worker", program=poisoned.program(lease=10, watchdog=1), REDIS_URL=broker.url) as worker,
    ):

        def wake_and_wait(then):
            with (
                app.connection_for_write(broker.url) as connection,
                redis.Redis.from_url(broker.url) as client,
            ):
                for _ in range(10):
                    app.send_task(WAKE_UP, connection=connection, ignore_result=True)
                wait_for(lambda: client.llen("celery") == 0, what=then)

        wake_and_wait("Celery to start")
        celery = [event["child"] for event in worker.events("started") if event["role"] == "celery"]
        for child in children(celery[-1]):
            os.kill(child, signal.SIGSTOP)
        wake_and_wait("Celery to start again")
        assert worker.events("Celery has stopped taking wake-ups")
