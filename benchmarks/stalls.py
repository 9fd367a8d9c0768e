"""What others wait while some clients are slow, and while some send and view the costliest legal files.

The load comes from this machine too, and every request goes to a site that this script starts.
"""

import argparse
import gzip
import os
import statistics
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from _scoring_inputs import data_path
from _server_inputs import SET_UPS, prediction_files, services, set_ups, show

from ssdd_eval import Dataset, load_dataset
from tests.evaluator.extremes import AT_LIMITS, MB
from tests.server.processes import Site
from tests.server.slow_clients import stalled, status_of, upload_bytes
from tests.web.costly import COSTLY, Costly

STALLED, SLOW_BYTES, SLOW_BYTES_A_SECOND = 200, 20 * 10**6, 10**5
COSTLY_SENDERS, COSTLY_VIEWERS, ORDINARY_UPLOADS = 4, 10, 30
SLOW_TO_READ = {
    "25 MB of rings": Costly("segm", lambda *_: {"segmentation": [[9, 9, 9.4, 9, 9, 9.4]] * 3000}, images=5),
    "noise": COSTLY["noise"],
    **{name: AT_LIMITS[name] for name in ("1,000,000 JSON rows", "1,000,000 DOTA lines", "128 MB of RLE")},
}
SLOW_TO_DRAW = {name: COSTLY[name] for name in ("specks", "many rings", "long outlines")}


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def show_waits(what: str, waits: list[float], target: float) -> None:
    figure = f"median {statistics.median(waits):.2f} s, slowest of {len(waits)} {max(waits):.2f} s"
    show(what, figure, max(waits) < target, f"{target} s")


@contextmanager
def repeating(actions: list[Callable[[int], object]]) -> Iterator[None]:
    """Runs each action again and again, in a thread of its own, until the block ends."""
    over = threading.Event()

    def repeat(action: Callable[[int], object], first: int) -> None:
        for turn in count(first):
            action(turn)
            if over.wait(0.2):
                return

    with ThreadPoolExecutor(len(actions)) as pool:
        running = [pool.submit(repeat, action, first) for first, action in enumerate(actions)]
        try:
            yield
        finally:
            over.set()
        for thread in running:
            thread.result()


class Visitors:
    def __init__(self, site: Site, dataset: Dataset, ordinary: list[tuple[str, bytes]]) -> None:
        self.site, self.ordinary, self.board = site, ordinary, f"/leaderboards/{dataset.name}/bbox/"
        self.alice, self.bob = site.token("alice"), site.token("bob")
        self.board_waits: list[float] = []

    def read_board(self, _: int) -> None:
        self.board_waits.append(seconds(lambda: self.site.http.get(self.board).raise_for_status()))

    def get_a_score(self, turn: int) -> None:
        task, data = self.ordinary[turn % len(self.ordinary)]
        assert self.site.submit(self.alice, data, task=task, public=True)["status"] == "scored"

    def beside_slow_clients(self) -> None:
        self.board_waits = []
        request = upload_bytes(self.bob, "Slow", file=self.ordinary[0][1].ljust(SLOW_BYTES))
        with (
            stalled(self.site.port, request[:5000], STALLED) as others,
            stalled(self.site.port, b"") as [slow],
            repeating([self.read_board]),
        ):
            started = time.monotonic()
            for second, start in enumerate(range(0, len(request), SLOW_BYTES_A_SECOND)):
                time.sleep(max(0, started + second - time.monotonic()))
                slow.sendall(request[start : start + SLOW_BYTES_A_SECOND])
                if second % 30 == 0:  # or the site would close them
                    for other in others:
                        other.sendall(b" ")
            status, took = status_of(slow), time.monotonic() - started
        show_waits(f"board, beside {STALLED} stalled uploads", self.board_waits, 1)
        show("20 MB at 100 kB/s", f"status {status} after {took:.0f} s", status == 202, "accepted")

    def beside_costly_files(self, to_read: list[tuple[str, bytes]], to_draw: list[tuple[str, bytes]]) -> None:
        self.board_waits, statuses = [], Counter[tuple[str, int]]()
        entries = [
            self.site.submit(self.bob, data, task=task, public=True) for task, data in to_read + to_draw
        ]

        def upload(turn: int) -> None:
            task, data = to_read[turn % len(to_read)]
            statuses["uploads", self.site.upload(self.bob, data, task).status_code] += 1

        def view(turn: int) -> None:
            path = f"/submissions/{entries[turn % len(entries)]['id']}/images/"
            statuses["views", self.site.http.get(path).status_code] += 1

        with repeating([self.read_board, *[upload] * COSTLY_SENDERS, *[view] * COSTLY_VIEWERS]):
            waits = []
            for turn in range(ORDINARY_UPLOADS):
                time.sleep(0.5)
                waits.append(seconds(lambda turn=turn: self.get_a_score(turn)))
        show_waits("upload to score, beside costly files", waits, 2)
        show_waits("board, beside costly files", self.board_waits, 1)
        answers = ", ".join(f"{n} {kind} {status}" for (kind, status), n in sorted(statuses.items()))
        show("answers to the costly requests", answers)
        assert {status for _, status in statuses} <= {200, 202, 503}


def zipped(cases: dict, dataset: Dataset) -> list[tuple[str, bytes]]:
    """As a sender would who wants the most work for the fewest bytes."""
    return [(case.task, gzip.compress(case.write(dataset), 6)) for case in cases.values()]


def main(scratch: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=SET_UPS)
    parser.add_argument("--no-slow-clients", action="store_true", help="they take 200 s")
    options, data = parser.parse_args(), data_path(scratch)
    dataset = load_dataset(data)
    ordinary = prediction_files([], dataset, scratch)
    to_read, to_draw = zipped(SLOW_TO_READ, dataset), zipped(SLOW_TO_DRAW, dataset)
    print(f"The costly files have {max(len(data) for _, data in to_read) / MB:.1f} MB at most, gzipped.")
    for set_up in set_ups(options.only):
        with services(set_up) as (broker, database):
            variables = {"SSDD_DATA": data, "SSDD_DAILY_QUOTA": 10**6}
            if broker and database:
                variables |= {"REDIS_URL": broker.url, "DATABASE_URL": database.new_database()}
            with Site(SSDD_PROCESSES=min(os.cpu_count() or 1, 4), **variables) as site:
                visitors = Visitors(site, dataset, ordinary)
                if not options.no_slow_clients:
                    visitors.beside_slow_clients()
                visitors.beside_costly_files(to_read, to_draw)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
