"""Pages over HTTP, on a board of 10,000 methods: time, queries and weight.

python benchmarks/pages.py [--postgres]

The peer is Django's own admin list of the same entries, which has no intervals and no paired test.
"""

import copy
import json
import os
import re
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import django
import numpy as np
from _scoring_inputs import data_path, make_rows

from ssdd_eval import Dataset, load_dataset

sys.path.append(str(Path(__file__).parents[1]))
from tests.server.processes import Postgres, Site

ENTRIES, OWNERS, DETECTIONS_AN_IMAGE = 10_000, 500, 100
SECONDS_A_PAGE, MOST_REQUESTS = 0.6, 31
MOST_KB = 200


def fill_board(scored: list[str]) -> None:
    """Weaker copies of the weakest entry, each a method of its own, with resamples of `all` alone."""
    from django.contrib.auth.models import User
    from django.db import connection, transaction
    from django.db.models import OuterRef, Subquery

    from ssdd_server.models import SCORE_METRICS, Evaluation, Resamples, Submission
    from ssdd_server.models.submissions import new_id

    def copies(row, changes):
        made = [copy.copy(row) for _ in changes]
        for one, change in zip(made, changes, strict=True):
            vars(one).update({"id": None, **change})
        return type(row).objects.bulk_create(made, batch_size=500)

    random = np.random.default_rng(0)
    original = Submission.objects.filter(pk__in=scored).earliest("evaluation__AP")
    scales = random.uniform(0.3, 1, ENTRIES - original.board.submissions.count()).tolist()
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
                | {"pretrained": n % 2 == 0}
                for n in range(len(scales))
            ],
        )
        first = original.evaluation
        changes = zip(entries, scales, strict=True)
        jobs = copies(
            first, [{"submission_id": entry.pk, "AP": first.AP * scale} for entry, scale in changes]
        )
        own_job = Evaluation.objects.filter(submission=OuterRef("pk")).values("pk")
        Submission.objects.filter(evaluation=None).update(evaluation=Subquery(own_job))
        for score in list(first.scores.all()):
            values = {name: getattr(score, name) for name in (*SCORE_METRICS, "AP_low", "AP_high")}
            copies(
                score,
                [
                    {"submission_id": job.submission_id, "evaluation_id": job.pk}
                    | {name: value and value * scale for name, value in values.items()}
                    for job, scale in zip(jobs, scales, strict=True)
                ],
            )
        samples = np.frombuffer(first.resamples.get(subset="all").values)
        Resamples.objects.bulk_create(
            (
                Resamples(
                    evaluation=job, subset="all", values=random.normal(samples * scale, 0.005).tobytes()
                )
                for job, scale in zip(jobs, scales, strict=True)
            ),
            batch_size=500,
        )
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


def measure(site: Site, path: str, staff: bool = False) -> tuple[float, float, int, float]:
    """Milliseconds on an unchanged board and on one that has just changed, queries for the latter, and KB."""
    from django.contrib.auth.models import User
    from django.db import connection
    from django.db.models import F
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    from ssdd_server.models import Board

    def change_board() -> None:
        Board.objects.update(revision=F("revision") + 1)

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
    parts = re.findall(r'"(/static/[^"]+\.(?:css|js))"|data-inline="\S+" href="([^"]+)"', page.text)
    extra = sum(len(site.http.get("".join(part).replace("&amp;", "&")).content) for part in parts)
    unchanged, changed = median(lambda: None), median(change_board)
    with CaptureQueriesContext(connection) as queries:
        client.get(path)
    return unchanged, changed, len(queries), (len(page.content) + extra) / 1000


def main() -> None:
    with ExitStack() as stack:
        data = data_path(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        database = (
            {"DATABASE_URL": stack.enter_context(Postgres()).new_database()}
            if "--postgres" in sys.argv
            else {}
        )
        site = stack.enter_context(Site(SSDD_DATA=data.absolute(), SSDD_PROCESSES=1, **database))
        os.environ.clear()
        os.environ.update(site.env, DJANGO_SETTINGS_MODULE="ssdd_server.settings")
        django.setup()
        dataset = load_dataset(data)
        a, b = enter_two(site, dataset)
        fill_board([a, b])

        board = f"/leaderboards/{dataset.name}/bbox/"
        pages = {
            "Board": (board, 50),
            "Board, API": (f"/api/v1{board}".rstrip("/"), 50),
            "Board, by APS, page 100": (board + "?sort=APS&page=100", 50),
            "Board, search and filter": (board + "?q=net+7&pretrained=yes", 50),
            "Result": (f"/submissions/{a}/", 100),
            "Compare": (f"/compare/?a={a}&b={b}", 100),
            "Explorer": (f"/submissions/{a}/images/", None),
            "Home": ("/", None),
            "Dataset": (f"/datasets/{dataset.name}/", None),
            "Whole board as CSV": (board + "export.csv", None),
        }
        methods = site.board(dataset.name)["total"]
        print(f"{methods:,} methods on {'PostgreSQL' if database else 'SQLite'}; medians")
        print(f"{'':26}{'unchanged':>12}{'just changed':>14}{'queries':>9}{'KB':>7}  target")
        times = {}
        for title, (path, target) in {**pages, "Peer: admin list": ("/admin/ssdd/submission/", None)}.items():
            unchanged, changed, queries, weight = measure(site, path, staff=title not in pages)
            times[title] = unchanged, changed
            met = target and max(unchanged, changed) < target and weight < MOST_KB
            verdict = f"{target} ms, {MOST_KB} KB: {'met' if met else 'MISSED'}" if target else ""
            print(f"{title:26}{unchanged:9.1f} ms{changed:11.1f} ms{queries:9}{weight:7.0f}  {verdict}")
        ratios = np.divide(times["Peer: admin list"], times["Board"])
        print(f"The board is {ratios[0]:.1f}× as fast as the peer, and {ratios[1]:.1f}× just after a change.")


if __name__ == "__main__":
    main()
