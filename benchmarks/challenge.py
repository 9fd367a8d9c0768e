"""The last minute of a challenge: every team uploads, the challenge closes, and visitors read its boards.

The uploads come ever faster as the deadline nears, and the load comes from this machine too.
`--uploads` is the number of teams. Each also has an earlier entry, so it has two final entries.
"""

import http.client
import math
import os
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

from _scoring_inputs import data_path
from _server_inputs import arguments, prediction_files, services, set_ups, show

from ssdd_client import Client, SSDDError
from ssdd_eval import load_dataset
from ssdd_eval.datasets import sample_predictions
from tests.server.faults import UNFINISHED
from tests.server.processes import Site, wait_for

NAME, SECONDS_A_TEAM = "harbour", 0.3  # 200 teams have a minute
LAST_START = 0.5  # seconds before the deadline
TOML = """\
name = "harbour"
title = "Harbour ships"
data = '{data}'
tasks = {tasks}
phases = [{{name = "main", opens = 2020-01-01T00:00:00Z, closes = {closes}}}]
"""
PUBLIC_JOBS = (
    "SELECT 1 FROM ssdd_evaluation JOIN ssdd_submission ON ssdd_submission.id = submission_id "
    "WHERE source_id IS NULL AND status IN ('queued', 'running')"
)
SCORED_FINALS = (
    "SELECT source_id FROM ssdd_submission JOIN ssdd_evaluation ON ssdd_evaluation.id = evaluation_id "
    "WHERE source_id IS NOT NULL AND status = 'scored'"
)


class Rush:
    def __init__(
        self, site: Site, teams: int, files: list[tuple[str, Path]], earlier: dict[str, Path]
    ) -> None:
        self.site, self.files, self.earlier = site, files, earlier
        self.clients = [Client(site.url, site.token(f"team{number}")) for number in range(teams)]
        self.waits: list[float] = []  # of visitors
        self.over = threading.Event()

    def prepare(self, number: int) -> None:
        task, client = self.files[number % len(self.files)][0], self.clients[number]
        client.challenge(NAME).join()
        client.submit(self.earlier[task], task, "Earlier", dataset=NAME, wait=False)

    def upload_at(self, number: int, start: float) -> str | SSDDError:
        task, file = self.files[number % len(self.files)]
        time.sleep(max(0, start - time.time()))
        try:
            return self.clients[number].submit(file, task, "Last", dataset=NAME, wait=False).id
        except SSDDError as error:
            return error

    def read(self, form: str) -> None:
        paths = [form.format(NAME, task) for task, _ in self.files]
        with closing(http.client.HTTPConnection("127.0.0.1", self.site.port)) as connection:
            while not self.over.wait(0.1):
                started = time.perf_counter()
                connection.request("GET", paths[len(self.waits) % len(paths)])
                answer = connection.getresponse()
                assert answer.read() and answer.status == 200
                self.waits.append(time.perf_counter() - started)

    def move_deadline(self, deadline: float) -> None:
        zone = "+00" if self.site.env.get("DATABASE_URL") else ""
        text = f"{datetime.fromtimestamp(deadline, UTC):%Y-%m-%d %H:%M:%S.%f}{zone}"
        self.site.query(f"UPDATE ssdd_phase SET closes = '{text}' RETURNING id")

    def wait_until(self, sql: str) -> float:
        wait_for(lambda: self.site.query(sql), 1800, pause=0.25)
        return time.time()

    def run(self) -> None:
        teams = len(self.clients)
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(self.prepare, range(teams)))
        wait_for(lambda: not self.site.query(UNFINISHED), 1800, pause=0.25)
        seconds = teams * SECONDS_A_TEAM
        self.move_deadline(deadline := time.time() + 1 + seconds + LAST_START)
        starts = [deadline - LAST_START - seconds * (1 - math.sqrt((at + 1) / teams)) for at in range(teams)]
        with ThreadPoolExecutor(teams + 2) as pool:
            readers = [
                pool.submit(self.read, form)
                for form in ("/api/v1/leaderboards/{}/{}", "/leaderboards/{}/{}/")
            ]
            try:
                answers = list(pool.map(self.upload_at, range(teams), starts))
                scored = self.wait_until(f"SELECT 1 WHERE NOT EXISTS ({PUBLIC_JOBS})")
                finished = self.wait_until("SELECT 1 FROM ssdd_challenge WHERE finished_at IS NOT NULL")
            finally:
                self.over.set()
            for reader in readers:
                reader.result()
        self.report(answers, scored - deadline, finished - deadline)

    def report(self, answers: list[str | SSDDError], scored: float, finished: float) -> None:
        final_sources = {id for (id,) in self.site.query(SCORED_FINALS)}
        late = sum("closed at" in str(answer) for answer in answers if isinstance(answer, SSDDError))
        lost = sum(answer not in final_sources for answer in answers) - late
        show(f"of {len(answers)} uploads, lost", str(lost), lost == 0, "0")
        show("  sent in time, and called late", str(late), late == 0, "0")
        show("from the close to all uploads scored", f"{max(0, scored):.1f} s", scored < 60, "60 s")
        show(f"  to the final board, of {len(final_sources)} entries", f"{finished:.1f} s")
        started = time.perf_counter()
        rows = sum(self.site.board(f"{NAME}-final", task)["total"] for task in self.earlier)
        self.waits.append((time.perf_counter() - started) / len(self.earlier))
        show("teams on the final boards", str(rows), rows == len(answers), str(len(answers)))
        slowest = max(self.waits)
        show(f"slowest of {len(self.waits):,} board answers", f"{slowest:.2f} s", slowest < 1, "1 s")


def main(scratch: Path) -> None:
    options, data = arguments(__doc__, uploads=200), data_path(scratch)
    dataset, files, earlier = load_dataset(data), [], {}
    for number, (task, content) in enumerate(prediction_files(options.files, dataset, scratch)):
        files.append((task, scratch / f"last-{number}"))
        files[-1][1].write_bytes(content)
        earlier[task] = scratch / f"earlier-{task}"
        earlier[task].write_bytes(sample_predictions(dataset, task))
    closes = (datetime.now(UTC) + timedelta(days=1)).isoformat(timespec="seconds")
    (toml := scratch / "challenge.toml").write_text(
        TOML.format(data=data, tasks=list(earlier), closes=closes)
    )
    for set_up in set_ups(options.only):
        with services(set_up) as (broker, database):
            variables: dict[str, object] = {"SSDD_PROCESSES": min(os.cpu_count() or 1, 4)}
            if broker and database:
                variables |= {"REDIS_URL": broker.url, "DATABASE_URL": database.new_database()}
            with Site(**variables) as site:
                site.manage("load_challenge", toml)
                Rush(site, options.uploads, files, earlier).run()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
