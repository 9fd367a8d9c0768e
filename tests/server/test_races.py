"""The quota, idempotency keys and rows hold across a site's processes, on PostgreSQL and on SQLite."""

from concurrent.futures import ThreadPoolExecutor
from statistics import fmean
from types import SimpleNamespace

import pytest

from ssdd_eval.datasets import sample_predictions
from tests.server.processes import Site


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def racing(request, labels_path):
    if request.param == "postgres":
        site = request.getfixturevalue("stack").web
        yield SimpleNamespace(site=site, token=site.token("racer"))
    else:
        with Site(SSDD_DATA=labels_path) as site:
            yield SimpleNamespace(site=site, token=site.token("racer"))


def at_once(count, request):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(request, range(count)))


def test_thirty_uploads_at_once_get_exactly_the_quota_however_often_each_is_sent(racing, sample):
    def upload(number):
        return racing.site.upload(racing.token, sample, key=f"run {number // 2}")

    answers = at_once(60, upload)
    outcomes = [(answer.status_code, answer.json().get("id")) for answer in answers]
    assert outcomes[::2] == outcomes[1::2]
    assert sorted(status for status, _ in outcomes[::2]) == [202] * 20 + [429] * 10
    mine = "SELECT id FROM auth_user WHERE username = 'racer'"
    assert racing.site.query(f"SELECT count(*) FROM ssdd_submission WHERE owner_id = ({mine})") == [(20,)]


def test_rows_are_right_when_runs_are_scored_renamed_unpublished_and_deleted_at_once(racing, demo):
    site, token = racing.site, racing.site.token("seeder")
    headers = {"Authorization": f"Bearer {token}"}

    def upload_and_change(seed):
        id = site.upload(token, sample_predictions(demo, "bbox", seed), method="A", public=True).json()["id"]
        if seed % 2:
            site.finished(token, id)
        change = [{}, {"method": "B"}, {"public": False}, {"method": "B"}, None][seed % 5]
        method = "DELETE" if change is None else "PATCH"
        site.http.request(
            method, f"/api/v1/submissions/{id}", json=change, headers=headers
        ).raise_for_status()
        return None if change is None else site.finished(token, id)

    public = [entry for entry in at_once(10, upload_and_change) if entry and entry["public"]]
    rows = site.board(search="seeder")["entries"]
    assert sorted(row["method"] for row in rows) == ["A", "B"]
    for row in rows:
        runs = {entry["id"]: entry["AP"] for entry in public if entry["method"] == row["method"]}
        assert (set(row["run_ids"]), row["metrics"]["AP"]) == (set(runs), fmean(runs.values()))
