"""A board's verified rows, as scores against measured times."""

from typing import NamedTuple

import numpy as np
from django.db.models import Count, Max, QuerySet
from django.db.models.functions import Coalesce

from ssdd_eval.arrays import Floats
from ssdd_eval.present.frontier import frontier

from ..models import Board, BoardRow
from ..models.rows import VERIFIED

MOST_NAMED = 12


class Point(NamedTuple):
    id: str
    name: str  # of the team, or else of the method
    milliseconds: float
    ranking_value: float


class Speeds(NamedTuple):
    milliseconds: Floats
    scores: Floats
    named: list[Point]  # on the frontier, the fastest first; an even sample if there are too many
    on_frontier: int


def verified_state(board: Board) -> tuple[int, int] | None:
    """None if no row is verified. It changes whenever one of them does, since a changed row is a new one."""
    rows = _verified(board, "all")
    if not rows.exists():
        return None
    found = rows.aggregate(count=Count("pk"), newest=Max("pk"))
    return found["count"], found["newest"]


def read_speeds(board: Board, subset: str) -> Speeds | None:
    rows = _verified(board, subset).filter(ranking_value__isnull=False)
    if not (found := list(rows.values_list("pk", "milliseconds", "ranking_value"))):
        return None
    ids, milliseconds, scores = map(np.array, zip(*found, strict=True))
    best = ids[frontier(milliseconds, scores)]
    sample = best[np.linspace(0, len(best) - 1, min(len(best), MOST_NAMED), dtype=int)]
    named = BoardRow.objects.filter(pk__in=sample.tolist()).order_by("milliseconds")
    name = Coalesce("method__team__name", "method__name")
    points = named.values_list("submission", name, "milliseconds", "ranking_value")
    return Speeds(milliseconds, scores, [Point(*point) for point in points], len(best))


def _verified(board: Board, subset: str) -> QuerySet[BoardRow]:
    return BoardRow.objects.on_board(board, subset).filter(VERIFIED)
