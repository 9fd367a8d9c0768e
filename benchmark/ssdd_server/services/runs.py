"""Which listed entries are the runs of each method, and what a method states when its runs differ."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from statistics import fmean
from typing import Any, NamedTuple

from django.db.models import QuerySet

from ..models import DETAIL_FIELDS, LISTED, Board, Submission
from ..models.rows import COSTS
from . import protocols

FLAGS = ("pretrained", "extra_data", "tta")
DETAILS = tuple(name for name in DETAIL_FIELDS if name not in ("method", "description"))
# A method keeps these among its details, so that a board is read and searched without these joins.
ENTRANT = {"owner": "owner__username", "team": "team__name", "reference": "reference"}

Details = dict[str, Any]
MethodKey = tuple[int, str, int | None]  # the owner's id, the name, and in a challenge the team's id


class ListedRun(NamedTuple):
    entry_id: str
    evaluation_id: int
    protocol: int
    submitted_at: datetime
    details: Details  # with its threshold, and who entered it
    cost: dict[str, float] | None  # measured, if it is verified


def on_board(board: Board, entries: QuerySet[Submission]) -> QuerySet[Submission]:
    """Those of these entries that count in a row, the newest first."""
    counted = entries.filter(LISTED, evaluation__version__in=protocols.comparable_versions(board.version))
    return counted.order_by("-created_at", "pk")


def by_method(board: Board, entries: QuerySet[Submission]) -> dict[MethodKey, list[ListedRun]]:
    """Each method's runs, the newest first."""
    columns = on_board(board, entries).values_list(
        *("owner", "method", "team", "evaluation__digest"),
        *("pk", "evaluation", "evaluation__version__protocol", "created_at"),
        *("reading", "cost", *DETAILS, *ENTRANT.values()),
    )
    methods: dict[MethodKey, dict[str, ListedRun]] = defaultdict(dict)
    for owner, name, team, digest, pk, evaluation, protocol, created_at, reading, cost, *stated in columns:
        details = dict(zip((*DETAILS, *ENTRANT), stated, strict=True), threshold=reading.get("threshold"))
        runs = methods[owner, name, team]
        run = ListedRun(pk, evaluation, protocol, created_at, details, cost)
        runs[digest] = as_one_run(runs[digest], run) if digest in runs else run
    return {key: list(runs.values()) for key, runs in methods.items()}


def as_one_run(newer: ListedRun, older: ListedRun) -> ListedRun:
    """Of entries with the same predictions, a verified one is the run, or else the newer."""
    run = older if older.cost and not newer.cost else newer
    stated = newest_stated([newer.details, older.details])
    return run._replace(details=stated | {"threshold": run.details["threshold"]})


def joint_details(runs: Sequence[ListedRun]) -> Details:
    """One run's extra data is in the mean, so a flag is true if any run says so, and false only if all do."""
    details = newest_stated([run.details for run in runs])
    for flag in FLAGS:
        answers = {run.details[flag] for run in runs}
        details[flag] = True if True in answers else None if None in answers else False
    return details


def joint_cost(runs: Sequence[ListedRun]) -> dict[str, float]:
    """The means of the measured costs. A row is verified only if each run is, as each is in its score."""
    costs = [run.cost for run in runs if run.cost]
    if len(costs) < len(runs):
        return {}
    return {name: fmean(cost[name] for cost in costs) for name in COSTS}


def newest_stated(newest_first: Sequence[Details]) -> Details:
    return {
        name: next((one[name] for one in newest_first if one[name] not in (None, "")), newest)
        for name, newest in newest_first[0].items()
    }
