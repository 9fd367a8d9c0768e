import sys

from tests.needs import need
from tests.server import poisoned
from tests.server.processes import Site


def test_a_job_that_kills_its_worker_or_takes_all_memory_fails_alone(services, labels_path, sample):
    need(sys.platform == "linux", "the memory limit needs Linux")
    program = (sys.executable, poisoned.__file__)
    with Site(program=program, SSDD_DATA=labels_path, SSDD_JOB_MEMORY_MB=2000, **services) as site:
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
