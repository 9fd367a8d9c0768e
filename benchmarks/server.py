"""A running site: time to a score, uploads scored a second, board reads a second, and re-scoring.

The load comes from this machine too. The peer is pycocotools with no server around it, on every core:
the most that a server which calls it could score, and that without intervals.
"""

import http.client
import os
import statistics
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from _scorers import pycocotools
from _scoring_inputs import data_path
from _server_inputs import arguments, detection_tasks, prediction_files, services, set_ups, show

from ssdd_eval import Dataset, load_dataset
from tests.server.faults import UNFINISHED
from tests.server.processes import Site, wait_for

SENDERS, READERS, READ_SECONDS = 4, 8, 6


class Load:
    def __init__(self, site: Site, files: list[tuple[str, bytes]]) -> None:
        self.site, self.files, self.token = site, files, site.token("alice")

    def upload(self, number: int) -> str:
        task, data = self.files[number % len(self.files)]
        answer = self.site.upload(self.token, data, task, f"Net {number}", public=True)
        return answer.raise_for_status().json()["id"]

    def drain(self) -> None:
        wait_for(lambda: not self.site.query(UNFINISHED), 3600, pause=0.25)
        assert not self.site.query("SELECT error FROM ssdd_evaluation WHERE status <> 'scored'")

    def seconds_to_a_score(self, number: int) -> float:
        started = time.perf_counter()
        assert self.site.finished(self.token, self.upload(number))["status"] == "scored"
        return time.perf_counter() - started

    def scored_a_second(self, numbers: range) -> float:
        started = time.perf_counter()
        with ThreadPoolExecutor(SENDERS) as pool:
            list(pool.map(self.upload, numbers))
        self.drain()
        return len(numbers) / (time.perf_counter() - started)

    def reads_a_second(self, paths: list[str], changing: str | None) -> float:
        """The entry `changing` is published or withdrawn each second, which empties its board's cache."""
        over, token = threading.Event(), {"Authorization": f"Bearer {self.token}"}

        def read(_: int) -> int:
            connection, count = http.client.HTTPConnection("127.0.0.1", self.site.port), 0
            while not over.is_set():
                connection.request("GET", paths[count % len(paths)])
                answer = connection.getresponse()
                assert answer.read() and answer.status == 200
                count += 1
            return count

        started = time.perf_counter()
        with ThreadPoolExecutor(READERS) as pool:
            counts = pool.map(read, range(READERS))
            try:
                for second in range(READ_SECONDS):
                    if changing:
                        path, change = f"/api/v1/submissions/{changing}", {"public": second % 2 == 1}
                        self.site.http.patch(path, json=change, headers=token).raise_for_status()
                    time.sleep(max(0, started + second + 1 - time.perf_counter()))
            finally:
                over.set()
            return sum(counts) / (time.perf_counter() - started)

    def seconds_to_rescore(self) -> tuple[int, float]:
        started = time.perf_counter()
        summary = self.site.manage("rescore", "--all").stdout
        assert summary.endswith(" 0 changed, 0 failed.\n"), summary
        return int(summary.splitlines()[-1].split()[0]), time.perf_counter() - started


def measure(load: Load, dataset: Dataset, uploads: int, peer: float | None) -> None:
    load.drain()  # the reference entries
    waits = [load.seconds_to_a_score(number) for number in range(min(30, uploads // 2))]
    figure = f"median {statistics.median(waits):.2f} s, slowest {max(waits):.2f} s"
    show("from upload to score", figure, max(waits) < 1, "1 s")
    rate = load.scored_a_second(range(len(waits), uploads))
    show(f"uploads scored a second, over {uploads - len(waits):,}", f"{rate:.1f}", rate >= 5, "5")
    if peer:
        show("pycocotools alone, files a second", f"{peer:.1f}, so we are {rate / peer:.1f}x")
    entry = load.site.finished(load.token, load.upload(0))["id"]
    for kind, form in [("API", "/api/v1/leaderboards/{}/{}"), ("page", "/leaderboards/{}/{}/")]:
        boards = [form.format(dataset.name, task) for task in detection_tasks(dataset)]
        paths = [f"{board}?subset={name}" for board in boards for name in dataset.subsets]
        changing, steady = (load.reads_a_second(paths, id) for id in (entry, None))
        show(f"board reads a second, {kind}, no error", f"{steady:.0f}", steady >= 300, "300")
        show("  while a board changes every second", f"{changing:.0f}")
    entries, seconds = load.seconds_to_rescore()
    show(f"re-scoring {entries:,} entries", f"{seconds:.0f} s", seconds / entries < 0.12, "120 s a thousand")


def main(scratch: Path) -> None:
    options, data = arguments(__doc__, uploads=1000), data_path(scratch)
    dataset, cores, peer = load_dataset(data), min(os.cpu_count() or 1, 4), None
    files = prediction_files(options.files, dataset, scratch)
    if not options.files:
        seconds = [
            pycocotools(dataset, task, scratch / task, False)()[0] for task in detection_tasks(dataset)
        ]
        peer = cores / statistics.mean(seconds)
    for set_up in set_ups(options.only):
        with services(set_up) as (broker, database):
            variables = {"SSDD_DATA": data, "SSDD_DAILY_QUOTA": 10**6, "SSDD_PROCESSES": cores}
            if broker and database:
                variables |= {"REDIS_URL": broker.url, "DATABASE_URL": database.new_database()}
            with Site(**variables) as site:
                measure(Load(site, files), dataset, options.uploads, peer)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
