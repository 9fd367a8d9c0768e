"""The `ssdd` command and the Python client against a site on this machine, beside curl.

SSDD_DATA=path/to/Official-SSDD-OPEN python benchmarks/client.py
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from _scoring_inputs import data_path, make_rows

import ssdd_client
import ssdd_eval

sys.path.append(str(Path(__file__).parents[1]))
from tests.server.faults import UNFINISHED
from tests.server.processes import Site, wait_for

RUNS = 7
SSDD = Path(sys.executable).with_name("ssdd")


def show(what: str, work: Callable[[], object]) -> None:
    seconds = []
    for _ in range(RUNS):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    print(f"  {what:32}{statistics.median(seconds):6.3f} s")


def measure(site: Site, dataset: ssdd_eval.Dataset, file: Path) -> None:
    token = site.token("bench")

    def run(*command: str | Path) -> bytes:
        env = site.env | {"SSDD_URL": site.url, "SSDD_TOKEN": token, "no_proxy": "127.0.0.1"}
        return subprocess.run(command, env=env, capture_output=True, check=True).stdout

    def curl_until_scored() -> None:
        curl, url = (
            ["curl", "--fail", "-H", f"Authorization: Bearer {token}"],
            f"{site.url}/api/v1/submissions",
        )
        entry = json.loads(run(*curl, "-F", f"file=@{file}", "-F", "task=bbox", "-F", "method=Net", url))
        while entry["status"] in ("queued", "running"):
            time.sleep(0.03)
            entry = json.loads(run(*curl, f"{url}/{entry['id']}"))

    show("python -c pass", lambda: run(sys.executable, "-c", "pass"))
    show("ssdd --help", lambda: run(SSDD, "--help"))
    show("ssdd leaderboard", lambda: run(SSDD, "leaderboard"))
    for per_image in (10, 100):
        file.write_text(json.dumps(make_rows(dataset, "bbox", per_image)))
        print(f"From a file of {per_image} boxes an image ({file.stat().st_size / 1e6:.1f} MB) to its report")
        show("curl, polling every 30 ms", curl_until_scored)
        show("ssdd_client.submit", lambda: ssdd_client.submit(file, "bbox", "Net", url=site.url, token=token))
        show("ssdd submit", lambda: run(SSDD, "submit", file, "--task", "bbox", "--method", "Net"))


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        data = data_path(Path(scratch)).resolve()
        dataset = ssdd_eval.load_dataset(data)
        print(f"Medians of {RUNS} runs")
        with Site(SSDD_DATA=data, SSDD_DAILY_QUOTA=1000) as site:
            wait_for(lambda: not site.query(UNFINISHED))  # the reference entries
            measure(site, dataset, Path(scratch, "rows.json"))


if __name__ == "__main__":
    main()
