"""Files that are costly to read, whatever their size, keep nobody else waiting."""

import gzip
import json
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed

import pytest
from django.core.files.storage import FileSystemStorage
from django.db import connection
from django.test import Client

from ssdd_eval import evaluate
from tests.needs import need
from tests.server import poisoned
from tests.server.faults import family, kill
from tests.server.fixtures import enter, find_board
from tests.server.processes import Site, wait_for


def many_rings(dataset, masks=100):
    """A few kB that take a second or so to read."""
    rings = [[10, 10, 10.4, 10, 10, 10.4]] * 3000
    rows = [
        {"image_id": dataset.test.names[at % 20], "score": 0.5, "segmentation": rings} for at in range(masks)
    ]
    return gzip.compress(json.dumps(rows).encode())


def test_a_crowd_of_small_costly_files_is_turned_away_while_an_ordinary_one_passes(labels_path, demo, sample):
    need(sys.platform == "linux", "finding a site's processes needs /proc")
    costly = many_rings(demo, 400)
    assert len(costly) < 2**20
    with Site(SSDD_DATA=labels_path, SSDD_PROCESSES=1) as site, ThreadPoolExecutor(5) as pool:
        token = site.token("alice")
        uploads = [pool.submit(site.upload, token, costly, "segm") for _ in range(5)]
        first = next(as_completed(uploads)).result()
        assert (first.status_code, first.headers.get("Retry-After")) == (503, "5")
        assert site.submit(token, sample)["status"] == "scored"
        assert not all(upload.done() for upload in uploads)
        kill(family(site.process.pid))


def test_costly_jobs_leave_the_workers_to_ordinary_ones(services, labels_path, sample, tmp_path):
    large, gate = sample.ljust(17 * 2**20), tmp_path / "go"
    with Site(program=poisoned.program(lease=10), SSDD_DATA=labels_path, **services) as site:
        token = site.token("alice")
        ids = [
            site.upload(token, large, method="waits", description=str(gate)).json()["id"] for _ in range(2)
        ]
        wait_for(lambda: site.entry(token, ids[0])["status"] == "running")
        ordinary = site.finished(token, site.upload(token, sample).json()["id"], seconds=20)
        gate.touch()
        assert [site.finished(token, id)["report"] for id in ids] == [ordinary["report"]] * 2


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("costly", [False, True])
def test_first_views_that_come_together_read_the_file_once(board, alice, demo, monkeypatch, costly):
    entry = enter(alice, find_board("demo", "segm"), many_rings(demo) if costly else None)
    opened, open_file = [], FileSystemStorage._open
    monkeypatch.setattr(
        FileSystemStorage,
        "_open",
        lambda self, name, *more: opened.append(name) or open_file(self, name, *more),
    )

    def view(_):
        try:
            return Client().get(f"/submissions/{entry.pk}/images/").status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(view, range(6))) == [200] * 6
    assert opened.count(entry.file.name) == 1


def test_a_file_that_passes_the_time_limit_is_refused_at_upload(api, board, demo, settings):
    settings.SSDD_JOB_SECONDS = 0.05
    answer = api.upload(many_rings(demo), task="segm")
    assert (answer.status_code, answer.json().get("refused")) == (422, True)
    assert "limit of 0.05 s" in answer.json()["detail"]


def test_uploads_go_on_after_the_forking_process_is_killed(api, board, alice, demo, sample):
    from ssdd_server.isolation.calls import forker

    assert api.upload(sample).status_code == 202
    forker.process.kill()
    forker.process.wait()
    forker.forget_children()
    assert evaluate(sample, demo).subsets["all"]["AP"] == enter(alice, board, sample).evaluation.ranking_value


def test_exports_of_accounts_cannot_take_every_thread(client, alice, store, monkeypatch):
    from ssdd_server.services import account_export

    statuses, describe = [], account_export.describe_account

    def describe_while_asked_again(user):
        if len(statuses) < 6:
            statuses.append(None)
            statuses.append(client.post("/accounts/data/export/").status_code)
        return describe(user)

    monkeypatch.setattr(account_export, "describe_account", describe_while_asked_again)
    client.force_login(alice)
    assert client.post("/accounts/data/export/").status_code == 200
    assert [status for status in statuses if status] == [503, 200, 200]
