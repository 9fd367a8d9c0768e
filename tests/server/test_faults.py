"""Each fault once, with shorter leases. benchmarks/server_faults.py is the long form."""

import sys
from contextlib import nullcontext

import pytest

from ssdd_eval import TASKS, evaluate, load_dataset
from tests.needs import need
from tests.server import poisoned
from tests.server.faults import fault_run
from tests.server.processes import Redis


@pytest.mark.parametrize("celery", [True, False], ids=["celery", "sqlite"])
def test_every_accepted_upload_gets_one_right_score(celery, request, labels_path):
    need(sys.platform == "linux", "finding a site's processes needs /proc")
    demo = load_dataset(labels_path)
    samples = [(task, TASKS[task].sample(demo, seed)) for task in TASKS for seed in range(2)]
    files = [(task, data, evaluate(data, demo, task).to_dict()) for task, data in samples]
    database = request.getfixturevalue("postgres") if celery else None
    with (
        Redis() if celery else nullcontext() as broker,
        fault_run(labels_path, files, broker, database, poisoned.program(lease=3, watchdog=3)) as site,
    ):
        kinds = site.kinds()
        site.run(kinds, rounds=len(kinds), batch=5, outage_seconds=0)
    assert len(set(site.accepted.values())) == len(site.accepted) >= 5 * len(kinds)
    assert site.interrupted >= 1
