"""Pages over HTTP, on a board of 10,000 methods: time, queries and weight. A paper's table and figures too.
Then the most CPU time and weight that any page takes, over the costliest legal entries and datasets.

python benchmarks/pages.py [--postgres] [--plain] [--only board|costly]

The peer is Django's own admin list of the same entries, which has no intervals and no paired test.
"""

import argparse
import copy
import json
import os
import re
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import django
import numpy as np
from _scoring_inputs import data_path, make_rows

from ssdd_eval import TASKS, Dataset, load_dataset
from ssdd_eval.statistics.estimates import Estimate
from ssdd_eval.tasks import tasks_of

sys.path.append(str(Path(__file__).parents[1]))
from tests.server.processes import Postgres, Site
from tests.web.costly import COSTLY, COSTLY_DATASETS

METHODS, OWNERS, DETECTIONS_AN_IMAGE = 10_000, 500, 100
RUNS, SHARE_WITH_RUNS = 3, 0.2
SHARE_VERIFIED = 0.5
TABLE_ROWS, PAPER_MS = 5, 1000
SECONDS_A_PAGE, MOST_REQUESTS = 0.6, 31
MOST_KB = 200
COSTLY_SECONDS, COSTLY_KB = 1, 1000
# The entries that each costly dataset gets. The site's own dataset gets all of them.
COSTLY_ENTRIES = {
    "very large images": ["specks", "a few specks", "stripes", "huge coordinates and scores"],
    "very many ships": ["specks", "a few specks", "huge coordinates and scores", "pixel noise"],
    "very many images": ["specks", "100 boxes on every image", "pixel noise"],
}


def scaled(metrics: dict, scale: float) -> dict:
    return {key: value and np.multiply(value, scale).tolist() for key, value in metrics.items()}


def weaker(estimate: Estimate, scale: float, random: np.random.Generator) -> Estimate:
    values = tuple(value and value * scale for value in estimate.values)
    return replace(estimate, values=values, resampled=random.normal(estimate.resampled * scale, 0.005))


def fill_board(scored: list[str], is_plain: bool) -> None:
    """Weaker copies of the weakest entry. Unless it is plain, some are verified, and some share a method."""
    from django.contrib.auth.models import User
    from django.db import connection, transaction
    from django.db.models import OuterRef, Subquery

    from ssdd_server.models import BoardMethod, Evaluation, Submission
    from ssdd_server.models.submissions import new_id
    from ssdd_server.services import rows

    def copies(row, changes):
        made = [copy.copy(row) for _ in changes]
        for one, change in zip(made, changes, strict=True):
            vars(one).update({"id": None, **change})
        return type(row).objects.bulk_create(made, batch_size=500)

    random = np.random.default_rng(0)
    with_runs, verified = (0, 0) if is_plain else (SHARE_WITH_RUNS, SHARE_VERIFIED)
    original = Submission.objects.filter(pk__in=scored).earliest("evaluation__ranking_value")
    count = METHODS - BoardMethod.objects.filter(version=original.board.version).count()
    method_of_run = np.repeat(np.arange(count), np.where(random.random(count) < with_runs, RUNS, 1))
    scales = (
        random.uniform(0.3, 0.97, count)[method_of_run] + random.normal(0, 0.005, len(method_of_run))
    ).tolist()
    times = (10 ** random.uniform(0.5, 3, count)).tolist()
    costs = [{"parameters": time / 10, "gflops": time / 5, "milliseconds": time} for time in times]
    with transaction.atomic():
        owners = User.objects.bulk_create(User(username=f"user{number}") for number in range(OWNERS))
        entries = copies(
            original,
            [
                {
                    "id": new_id(),
                    "method": f"Net {n}",
                    "owner_id": owners[n % OWNERS].pk,
                    "evaluation_id": None,
                }
                | {"pretrained": n % 2 == 0, "cost": costs[n] if n < verified * count else None}
                for n in method_of_run.tolist()
            ],
        )
        first = original.evaluation
        changes = zip(entries, scales, strict=True)
        jobs = copies(
            first,
            [
                {"submission_id": entry.pk, "digest": entry.pk, "ranking_value": first.ranking_value * scale}
                for entry, scale in changes
            ],
        )
        own_job = Evaluation.objects.filter(submission=OuterRef("pk")).values("pk")
        Submission.objects.filter(evaluation=None).update(evaluation=Subquery(own_job))
        for score in list(first.scores.all()):
            copies(
                score,
                [
                    {"evaluation_id": job.pk, "metrics": scaled(score.metrics, scale)}
                    for job, scale in zip(jobs, scales, strict=True)
                ],
            )
        for stored in list(first.estimates.filter(metric=original.board.ranking_metric.key)):
            estimate = Estimate.from_bytes(stored.data)
            copies(
                stored,
                [
                    {"evaluation_id": job.pk, "data": weaker(estimate, scale, random).to_bytes()}
                    for job, scale in zip(jobs, scales, strict=True)
                ],
            )
        rows.refresh(original.board, original.board.submissions.all())
    if connection.vendor == "postgresql":  # as autovacuum would have, while the board grew
        connection.cursor().execute("VACUUM ANALYZE")


def enter_two(site: Site, dataset: Dataset) -> list[str]:
    token = site.token("lab")
    files = (json.dumps(make_rows(dataset, "bbox", count)).encode() for count in (DETECTIONS_AN_IMAGE, 10))
    links = {"paper_url": "https://example.org/paper", "code_url": "https://example.org/code"}
    return [
        site.submit(token, file, method=f"Scored {number}", public="true", **links)["id"]
        for number, file in enumerate(files)
    ]


def enter_seeds(site: Site, dataset: Dataset) -> list[str]:
    """The ids of entries, with several runs for each row of a table."""
    token = site.token("author")
    return [
        site.submit(token, TASKS["bbox"].sample(dataset, seed), method=f"Ours {seed // RUNS}", public="true")[
            "id"
        ]
        for seed in range(TABLE_ROWS * RUNS)
    ]


def parts_of(page: str) -> list[str]:
    """The styles and scripts of a page, and what it fetches as it opens."""
    parts = re.findall(r'"(/static/[^"]+\.(?:css|js))"|data-inline="\S+" href="([^"]+)"', page)
    return ["".join(part).replace("&amp;", "&") for part in parts]


def measure(site: Site, path: str, staff: bool = False) -> tuple[float, float, int, float]:
    """Milliseconds on an unchanged board and on one that has just changed, queries for the latter, and KB."""
    from django.contrib.auth.models import User
    from django.db import connection
    from django.db.models import F
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    from ssdd_server.models import Board, Submission

    def change_board() -> None:
        Board.objects.update(revision=F("revision") + 1)
        if path.startswith("/table/"):  # a figure is kept until one of its own entries changes
            renamed = Submission.objects.filter(owner__username="author", method__startswith="Ours 0")
            renamed.update(method=f"Ours 0.{time.monotonic_ns() % 10**6}")

    client = Client(SERVER_NAME="127.0.0.1")
    if staff:
        client.force_login(User.objects.filter(is_superuser=True).first())
    headers = {"Cookie": client.cookies.output(attrs=[], header="", sep=";").strip()}

    def median(before) -> float:
        seconds: list[float] = []
        while len(seconds) < 3 or (sum(seconds) < SECONDS_A_PAGE and len(seconds) < MOST_REQUESTS):
            before()
            start = time.perf_counter()
            site.http.get(path, headers=headers).raise_for_status()
            seconds.append(time.perf_counter() - start)
        return 1000 * statistics.median(seconds)

    page = site.http.get(path, headers=headers).raise_for_status()
    extra = sum(len(site.http.get(part).content) for part in parts_of(page.text))
    unchanged, changed = median(lambda: None), median(change_board)
    with CaptureQueriesContext(connection) as queries:
        client.get(path)
    return unchanged, changed, len(queries), (len(page.content) + extra) / 1000


def report_board(site: Site, dataset: Dataset, database: str, is_plain: bool) -> None:
    a, b = enter_two(site, dataset)
    seeds = enter_seeds(site, dataset)
    fill_board([a, b], is_plain)
    ticks = f"?entry={','.join(seeds)}"
    board = f"/leaderboards/{dataset.name}/bbox/"
    pages = {
        "Board": (board, 50),
        "Board, API": (f"/api/v1{board}".rstrip("/"), 50),
        "Board, by APS, page 100": (board + "?sort=APS&page=100", 50),
        "Board, search and filter": (board + "?q=net+7&pretrained=yes", 50),
        "Board, verified, by time": (board + "?verified=yes&sort=milliseconds", 50),
        "Result": (f"/submissions/{a}/", 100),
        "Compare": (f"/compare/?a={a}&b={b}", 100),
        "Compare, 3 runs each": (f"/compare/?a={seeds[RUNS]}&b={seeds[-1]}", 100),
        "Compare, with a search": ("/compare/?q=net+7", None),
        "Explorer": (f"/submissions/{a}/images/", None),
        "Home": ("/", None),
        "Dataset": (f"/datasets/{dataset.name}/", None),
        "Whole board as CSV": (board + "export.csv", None),
        "Whole board as LaTeX": (board + "export.tex", None),
        "Table, 5 × 3, with tests": (f"/table/{ticks}&against={seeds[0]}", PAPER_MS),
        "Its curves, as PDF": (f"/table/curves.pdf{ticks}", PAPER_MS),
        "Its drawing, as PDF": (f"/table/drawing.pdf{ticks}", PAPER_MS),
        "Its page of the drawing": (f"/table/drawing/{ticks}", PAPER_MS),
    }
    print(f"{site.board(dataset.name)['total']:,} methods on {database}; medians")
    print(f"{'':26}{'unchanged':>12}{'just changed':>14}{'queries':>9}{'KB':>7}  target")
    times = {}
    for title, (path, target) in {**pages, "Peer: admin list": ("/admin/ssdd/submission/", None)}.items():
        unchanged, changed, queries, weight = measure(site, path, staff=title not in pages)
        times[title] = unchanged, changed
        most_kb = COSTLY_KB if target == PAPER_MS else MOST_KB
        is_page = ".pdf" not in path  # a file for print may have any size
        met = target and max(unchanged, changed) < target and (weight < most_kb or not is_page)
        limits = f"{target} ms, {most_kb} KB" if is_page else f"{target} ms"
        verdict = f"{limits}: {'met' if met else 'MISSED'}" if target else ""
        print(f"{title:26}{unchanged:9.1f} ms{changed:11.1f} ms{queries:9}{weight:7.0f}  {verdict}")
    ratios = np.divide(times["Peer: admin list"], times["Board"])
    print(f"The board is {ratios[0]:.1f}× as fast as the peer, and {ratios[1]:.1f}× just after a change.")


def cost(path: str, *fetched: str) -> tuple[float, float]:
    """CPU seconds and KB of a page together with all that it fetches but images, in this process."""
    from django.test import Client

    client = Client(SERVER_NAME="127.0.0.1")
    start = time.process_time()
    page = client.get(path)
    answers = [page, *map(client.get, [*parts_of(page.content.decode()), *fetched])]
    assert {answer.status_code for answer in answers} == {200}, path
    return time.process_time() - start, sum(len(answer.getvalue()) for answer in answers) / 1000


def entry_costs(id: str, ordinary: str) -> dict[str, tuple[float, float]]:
    from ssdd_server.models import Submission
    from ssdd_server.services.reports import for_drawing

    for entry in Submission.objects.filter(pk__in=[id, ordinary]):
        for_drawing(entry.evaluation)  # the file is read once, and kept
    images, pair = f"/submissions/{id}/images/", f"?a={id}&b={ordinary}"
    whole = images + "?score=-1e301"  # with every detection
    return {
        "result": cost(f"/submissions/{id}/"),
        "explorer": cost(whole),
        "slider": cost(whole + "&lowest=1e301", whole + "&lowest=1e301&part=lower"),
        "totals": cost(images + "?lowest=0.1&part=totals"),
        "compare": cost("/compare/" + pair),
        "its images": cost("/compare/images/" + pair),
    }


def report_costly(site: Site, own: Dataset) -> None:
    from ssdd_server.services import loading

    print("\nCPU time and weight of the worst page of each, once its file is read")
    token, worst = site.token("costly"), (0.0, 0.0)

    def show(title: str, costs: dict[str, tuple[float, float]]) -> None:
        nonlocal worst
        slowest, heaviest = (max(costs, key=lambda page: costs[page][at]) for at in (0, 1))
        seconds, weight = costs[slowest][0], costs[heaviest][1]
        worst = max(worst[0], seconds), max(worst[1], weight)
        print(f"{title:50}{seconds:5.2f} s {slowest:12}{weight:5.0f} KB {heaviest}", flush=True)

    for title, entries in {own.name: list(COSTLY), **COSTLY_ENTRIES}.items():
        dataset = own if title == own.name else COSTLY_DATASETS[title]()
        loading.load(dataset)
        ordinary = {}
        for name in entries:
            task = COSTLY[name].task
            fields = {"dataset": dataset.name, "task": task, "public": "true"}
            if task not in ordinary:
                ordinary[task] = site.submit(token, TASKS[task].sample(dataset), **fields)["id"]
            entry = site.submit(token, COSTLY[name].write(dataset), method=name, **fields)
            show(f"{title}: {name}", entry_costs(entry["id"], ordinary[task]))
        pages = {"statistics": f"/datasets/{dataset.name}/", "browser": f"/datasets/{dataset.name}/browse/"}
        costs = {
            page: max(cost(f"{path}?task={task}") for task in tasks_of(dataset))
            for page, path in pages.items()
        }
        show(f"{title}: the dataset's pages", costs)
    met = worst[0] < COSTLY_SECONDS and worst[1] < COSTLY_KB
    print(
        f"The worst: {worst[0]:.2f} s and {worst[1]:.0f} KB "
        f"(target {COSTLY_SECONDS} s, {COSTLY_KB} KB: {'met' if met else 'MISSED'})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--postgres", action="store_true")
    parser.add_argument("--plain", action="store_true", help="one run a method, and none verified")
    parser.add_argument("--only", choices=["board", "costly"])
    options = parser.parse_args()
    with ExitStack() as stack:
        data = data_path(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        variables = {"SSDD_DATA": data.absolute(), "SSDD_PROCESSES": 1, "SSDD_DAILY_QUOTA": 100}
        if options.postgres:
            variables["DATABASE_URL"] = stack.enter_context(Postgres()).new_database()
        site = stack.enter_context(Site(**variables))
        os.environ.clear()
        os.environ.update(site.env, DJANGO_SETTINGS_MODULE="ssdd_server.settings")
        django.setup()
        dataset = load_dataset(data)
        if options.only != "costly":
            report_board(site, dataset, "PostgreSQL" if options.postgres else "SQLite", options.plain)
        if options.only != "board":
            report_costly(site, dataset)


if __name__ == "__main__":
    main()
