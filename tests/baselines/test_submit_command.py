from ssdd_eval import TASKS
from tests.server.processes import Site


def test_submit_enters_every_board_through_the_public_api(command, demo_path, monkeypatch):
    with Site(SSDD_DATA=demo_path) as site:
        monkeypatch.setenv("SSDD_TOKEN", site.token("alice"))
        command("submit", "--data", demo_path, "--url", site.url, "--public", "--method", "Mine")
        boards = {task: site.board(task=task)["entries"] for task in TASKS}
    assert "semantic" in boards
    for entries in boards.values():
        [mine] = [entry for entry in entries if not entry["reference"]]
        assert mine["method"] == "Mine"
        assert mine["ranking_value"] > 0.1
