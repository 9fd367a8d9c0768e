"""Two entries side by side."""

import math
from typing import Any

import numpy as np
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.text import Truncator
from django.views.decorators.http import require_safe

from ssdd_eval.present.charts import interval_axis
from ssdd_eval.present.curves import OVERLAPS, curve_chart

from ...errors import Invalid
from ...models import Board, Evaluation, Status, Submission
from ...services.datasets import labels
from ...services.leaderboard import PAGE_SIZE, BoardQuery, read_board
from ...services.search import fold, having_words, words_of
from .. import names, scenes
from ..differences import difference
from .lookups import all_boards, boards_of, choice, explained, page_number, scored_entry, visible_entries

PAIRS_A_PAGE = 6
LONGEST_NAME = 70  # in a menu


@require_safe
@explained
def compare(request: HttpRequest) -> HttpResponse:
    chosen = {side: scored_entry(request, id) for side in "ab" if (id := request.GET.get(side))}
    entries = {side: entry for side, (entry, _) in chosen.items()}
    board = next((entry.board for entry in entries.values()), None)
    boards = boards_of(all_boards(), board.dataset.name if board else request.GET.get("dataset"))
    if not boards:
        return redirect("home")
    by_task = {other.task: other for other in boards}
    board = board or by_task[choice(request, "task", by_task)]
    context = {
        "section": "compare",
        "synthetic": board.dataset.synthetic,
        "board": board,
        "tasks": boards,
        "sides": [(side, entries.get(side)) for side in "ab"],
        "choices": _choices(request, board),
        **entries,
    }
    if len(chosen) == 2:
        a, b = chosen["a"][1], chosen["b"][1]
        context |= _comparison(a, b, _shared_subset(request, a, b))
        context["titles"] = _titles(entries["a"], entries["b"])
    else:
        context["subset"] = choice(request, "subset", board.version.subsets)
    return render(request, "web/compare.html", context)


@require_safe
@explained
def compare_images(request: HttpRequest) -> HttpResponse:
    """A page of its own, since drawing reads both files again. The comparison fetches its first page."""
    (entry_a, a), (entry_b, b) = (scored_entry(request, request.GET.get(side, "")) for side in "ab")
    subset, dataset = _shared_subset(request, a, b), labels(a.version)
    reports = [scenes.report_of(a), scenes.report_of(b)]
    best = [report.subsets[subset]["F1_threshold"] for report in reports]
    sides = [(report, -math.inf if at is None else at) for report, at in zip(reports, best, strict=True)]
    tallies_a, tallies_b = (report.tallies(lowest) for report, lowest in sides)
    gaps = np.array([tallies_a[kind] - tallies_b[kind] for kind in scenes.ERRORS])
    in_all, by_kind = np.abs(gaps.sum(axis=0)), np.abs(gaps).sum(axis=0)
    differing = np.flatnonzero(dataset.subsets[subset] & (by_kind > 0))
    most_first = differing[np.lexsort((-by_kind[differing], -in_all[differing]))]
    page = Paginator(most_first.tolist(), PAIRS_A_PAGE).get_page(page_number(request))
    frames = scenes.frames(entry_a.board, dataset, page)
    drawn = scenes.judged(
        [scenes.Judged(frame, *side) for frame in frames for side in sides], dataset.labels(a.version.task)
    )
    context = {
        "section": "compare",
        "synthetic": entry_a.board.dataset.synthetic,
        "a": entry_a,
        "b": entry_b,
        "titles": _titles(entry_a, entry_b),
        "subsets": a.version.subsets,
        "subset": subset,
        "page": page,
        "pairs": list(zip(drawn[::2], drawn[1::2], strict=True)),
    }
    return render(request, "web/compare_images.html", context)


def _titles(a: Submission, b: Submission) -> tuple[str, str]:
    """What a sentence calls the two, so that it never says "MyNet is behind MyNet"."""
    if fold(a.method) != fold(b.method):
        return a.method, b.method
    if a.owner_id != b.owner_id:
        return f"{a.method} (A, by {a.owner.username})", f"{b.method} (B, by {b.owner.username})"
    return f"{a.method} (A)", f"{b.method} (B)"


def _shared_subset(request: HttpRequest, a: Evaluation, b: Evaluation) -> str:
    if a.submission.board_id != b.submission.board_id:
        raise Invalid("These entries are on different boards, so their scores cannot be compared.")
    if a.version_id != b.version_id:
        raise Invalid("These entries were scored on different versions of the labels or the protocol.")
    return choice(request, "subset", a.version.subsets)


def _comparison(a: Evaluation, b: Evaluation, subset: str) -> dict[str, Any]:
    differences = {name: difference(a, b, name) for name in a.version.subsets}
    metrics_a, metrics_b = (one.result.report["subsets"][subset] for one in (a, b))
    curves_a, curves_b = (one.result.curves[subset] for one in (a, b))
    shown = ("AP", *names.board_metrics(a.version.task, "coco"), "AR100", "F1")
    pairs = [(metrics_a[name], metrics_b[name]) for name in shown]
    return {
        "subsets": list(differences),
        "subset": subset,
        "verdict": differences[subset],
        "differences": differences.values(),
        "axis": interval_axis([[0, 0], *(one.interval for one in differences.values())]),
        "metrics": shown,
        "values": {"A": [one for one, _ in pairs], "B": [other for _, other in pairs]},
        "gaps": [None if one is None or other is None else one - other for one, other in pairs],
        "charts": [
            curve_chart(title, [("A", "first", curves_a[key]), ("B", "second dashed", curves_b[key])])
            for key, title in OVERLAPS.items()
            if key in curves_a
        ],
    }


def _choices(request: HttpRequest, board: Board) -> dict[str, list[tuple[str, str]]]:
    """What the two menus offer. A search reaches every entry that the visitor may see."""
    search = request.GET.get("q", "").strip()
    words = words_of(search)
    top = read_board(board, BoardQuery(search=search)).rows
    scored = visible_entries(request).filter(board=board, evaluation__status=Status.SCORED)
    own = scored.filter(owner=request.user.pk) if request.user.is_authenticated else scored.none()
    groups = {
        "Yours": _newest(own, words),
        "On the board": [(row.id, _label(row.method, row.metrics["AP"], row.owner)) for row in top],
    }
    if words:
        offered = [id for options in groups.values() for id, _ in options]
        groups["Other runs"] = _newest(scored.exclude(pk__in=offered), words)
    return {title: options for title, options in groups.items() if options}


def _newest(entries: QuerySet[Submission], words: tuple[str, ...]) -> list[tuple[str, str]]:
    entries = entries.order_by("-created_at")
    if words:
        methods = {id: fold(method) for id, method in entries.values_list("id", "method")}
        entries = entries.filter(pk__in=list(having_words(methods, words))[:PAGE_SIZE])
    rows = entries.values_list("id", "method", "evaluation__AP", "created_at")
    return [(id, _label(method, ap, f"{when:%Y-%m-%d %H:%M}")) for id, method, ap, when in rows[:PAGE_SIZE]]


def _label(method: str, ap: float | None, which: str) -> str:
    return f"{Truncator(method).chars(LONGEST_NAME)} · {names.percent(ap)} · {which}"
