"""`ssdd-server serve` as real processes."""

import os
import re
import signal

from ssdd_eval import evaluate
from tests.server.processes import Site, wait_for


def is_running(pid):
    try:
        os.killpg(pid, 0)
    except ProcessLookupError:
        return False
    return True


def test_a_setting_that_is_no_number_is_named():
    site = Site(SSDD_DAILY_QUOTA="twenty")
    refused = site.manage("serve", check=False)
    site.__exit__()
    assert refused.stderr == "SSDD_DAILY_QUOTA must be a whole number, and not 'twenty'.\n"


def test_a_first_start_needs_nothing_and_ctrl_c_leaves_nothing(sample):
    with Site(migrated=False) as site:
        assert f"Serving demo at {site.url}/" in site.log
        password = re.search(r"Administrator: admin  Password: (\S+)", site.log)[1]
        csrf = site.http.get("/accounts/login/").cookies["csrftoken"]
        site.http.post(
            "/accounts/login/", data={"login": "admin", "password": password, "csrfmiddlewaretoken": csrf}
        )
        assert site.http.get("/admin/").status_code == 200

        docs = site.http.get("/api/v1/docs").text
        assets = re.findall(r'(?:src|href)="([^"]+)"', docs)
        assert assets and all(asset.startswith("/static/") for asset in assets)
        assert {site.http.get(asset).status_code for asset in assets} == {200}
        assert "Traceback" not in site.http.get("/missing").text

        taken = site.manage("serve", check=False)
        assert (taken.returncode, "Set PORT" in taken.stderr) == (1, True)

        site.http.get("/healthz", headers={"Connection": "close"})
        assert site.stop(signal.SIGINT) == 0
        assert not any(is_running(event["child"]) for event in site.events("started"))
        assert "Traceback" not in site.log

        site.start()
        assert site.log.count("Password:") == 1
        assert site.http.get("/admin/", headers={"Connection": "close"}).status_code == 200
        assert (site.home / "secret_key").stat().st_mode & 0o077 == 0

        site.stop(signal.SIGKILL)
        wait_for(lambda: not site.accepts_connections(), 20, "the orphans to stop")


def test_real_files_reach_their_boards(services, ssdd, ssdd_path, real_predictions):
    # Without the sweep, only Celery can have scored.
    with Site("serve", "--no-sweep", SSDD_DATA=ssdd_path, **services) as site:
        token = site.token("alice")
        for path in [
            *real_predictions.glob("real/json/*"),
            real_predictions / "real/dota/rbox_bbavectors_a.txt",
        ]:
            task = path.name[:4]
            entry = site.submit(token, path.read_bytes(), task=task, method=path.name, public=True)
            expected = evaluate(path, ssdd, task).to_dict()
            assert entry["report"] == expected
            rows = {row["id"]: row["metrics"] for row in site.board("ssdd", task)["entries"]}
            assert rows[entry["id"]] == expected["subsets"]["all"]
