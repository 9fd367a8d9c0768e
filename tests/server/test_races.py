"""The quota and idempotency keys hold across a site's processes, on PostgreSQL and on SQLite."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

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
