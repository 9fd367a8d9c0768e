from tests.server.processes import Site


def test_submit_goes_through_the_public_api(command, demo_path, monkeypatch):
    with Site(SSDD_DATA=demo_path) as site:
        monkeypatch.setenv("SSDD_TOKEN", site.token("alice"))
        command("submit", "--data", demo_path, "--url", site.url, "--public", "--method", "Mine")
        entries = site.board()["entries"]
    assert {(entry["method"], entry["reference"]) for entry in entries} == {("CFAR", True), ("Mine", False)}
