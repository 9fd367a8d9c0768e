"""The rows and entries that a page offers to choose from."""

from datetime import datetime
from typing import NamedTuple

from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.text import Truncator

from ssdd_eval.present.notation import TEXT

from .. import policy
from ..models import Board, Status, Submission
from ..services.caching import cached
from ..services.leaderboard import PAGE_SIZE, BoardQuery, read_board
from ..services.row_reading import Row
from ..services.search import fold, having_words, words_of
from .entries import score_of

LONGEST_NAME = 70


class Option(NamedTuple):
    parameter: str  # "row" for all public runs of the entry's method, or "entry" for it alone
    id: str
    label: str


def menus(request: HttpRequest, board: Board) -> dict[str, list[Option]]:
    """By title. The search `q` reaches every entry that the visitor may see."""
    search = request.GET.get("q", "").strip()
    words = words_of(search)
    scored = Q(board=board, evaluation__status=Status.SCORED)

    def of_rows() -> list[Option]:
        rows = read_board(board, BoardQuery(search=search)).rows
        return [option_of_row(board, row, row.id) for row in rows]

    groups = {
        "Yours": _newest(board, policy.editable_entries(request.user).filter(scored), words),
        "On the board": cached(board, ("menu", words), of_rows),
    }
    if words:
        offered = [option.id for options in groups.values() for option in options]
        others = policy.visible_entries(request.user).filter(scored).exclude(pk__in=offered)
        groups["Other runs"] = _newest(board, others, words)
    return {title: options for title, options in groups.items() if options}


def option_of_row(board: Board, row: Row, id: str) -> Option:
    """`id` is that of any of its runs."""
    metric = board.ranking_metric
    score = TEXT.mean(metric, row.ranking_value, row.sd[metric.key])
    return Option(
        "row", id, _label(row.method, score, row.owner + (f" · {row.runs} runs" if row.runs > 1 else ""))
    )


def option_of_entry(entry: Submission) -> Option:
    return _of_entry(
        entry.board, entry.pk, entry.method, score_of(entry).ranking_value, entry.created_at, entry.public
    )


def _of_entry(
    board: Board, id: str, method: str, value: float | None, when: datetime, public: bool
) -> Option:
    return Option(
        "entry",
        id,
        _label(
            method,
            TEXT.value(board.ranking_metric, value),
            f"{when:%Y-%m-%d %H:%M}{'' if public else ' · private'}",
        ),
    )


def _newest(board: Board, entries: QuerySet[Submission], words: tuple[str, ...]) -> list[Option]:
    entries = entries.order_by("-created_at")
    if words:
        methods = {id: fold(method) for id, method in entries.values_list("id", "method")}
        entries = entries.filter(pk__in=list(having_words(methods, words))[:PAGE_SIZE])
    rows = entries.values_list("id", "method", "evaluation__ranking_value", "created_at", "public")[
        :PAGE_SIZE
    ]
    return [_of_entry(board, *fields) for fields in rows]


def _label(method: str, score: str, owner_or_date: str) -> str:
    return f"{Truncator(method).chars(LONGEST_NAME)} · {score} · {owner_or_date}"
