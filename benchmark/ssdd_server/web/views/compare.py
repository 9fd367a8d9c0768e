"""Two entries side by side."""

from collections.abc import Mapping
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.text import Truncator
from django.views.decorators.http import require_safe

from ssdd_eval.present.charts import interval_axis
from ssdd_eval.present.curves import charts_by_overlap
from ssdd_eval.present.notation import TEXT
from ssdd_eval.present.overlays import drawing_for
from ssdd_eval.present.worst_images import most_different_first
from ssdd_eval.tasks import Task

from ... import policy
from ...errors import Invalid
from ...models import Board, Evaluation, Status, Submission
from ...services import boards, display, leaderboard
from ...services.leaderboard import PAGE_SIZE, BoardQuery, read_board
from ...services.search import fold, having_words, words_of
from .. import pictures
from ..boards import board_context, task_of
from ..entries import scored_entry
from ..request_handling import choice, errors_as_pages, page_number

PAIRS_A_PAGE = 6
LONGEST_NAME = 70  # in a menu
Options = list[tuple[str, str]]  # of a menu: each entry's id and label


@require_safe
@errors_as_pages
def compare(request: HttpRequest) -> HttpResponse:
    entries, evaluations = {}, {}
    for side in "ab":
        if id := request.GET.get(side):
            entries[side], evaluations[side] = scored_entry(request, id)
    board = next((entry.board for entry in entries.values()), None)
    dataset = board.dataset.name if board else request.GET.get("dataset")
    by_task = {one.task: one for one in boards.of_dataset(boards.visible_boards(request.user), dataset)}
    if not by_task:
        return redirect("home")
    board = board or by_task[choice(request, "task", by_task)]
    context = {
        **board_context(board),
        **entries,
        "section": "compare",
        "boards": by_task.values(),
        "sides": [(side, entries.get(side)) for side in "ab"],
        "menus": _menus(request, board),
    }
    if len(entries) == 2:
        a, b = evaluations.values()
        context |= _comparison(task_of(board), a, b, _shared_subset(request, a, b))
        context["titles"] = _titles(*entries.values())
        context["can_see_labels"] = policy.can_see_labels(request.user, board)
    else:
        context["subset"] = choice(request, "subset", board.version.subsets)
    return render(request, "web/compare.html", context)


@require_safe
@errors_as_pages
def compare_images(request: HttpRequest) -> HttpResponse:
    """A page of its own, since drawing reads both files again. The comparison fetches its first page."""
    (entry_a, a), (entry_b, b) = (scored_entry(request, request.GET.get(side, "")) for side in "ab")
    subset, board = _shared_subset(request, a, b), entry_a.board
    task, dataset = task_of(board), display.labels(request.user, board, a.version)
    drawing = drawing_for(task)
    reports = [pictures.report_to_draw(request, evaluation) for evaluation in (a, b)]
    with_thresholds = [(report, drawing.default_threshold(report, subset)) for report in reports]
    tallies_a, tallies_b = (report.tallies(threshold) for report, threshold in with_thresholds)
    errors = [count for count in task.counts if count.is_error]
    images = most_different_first(tallies_a, tallies_b, errors, dataset.subsets[subset])
    page = Paginator(images, PAIRS_A_PAGE).get_page(page_number(request))
    drawn = pictures.of_predictions(request, board, dataset, page, with_thresholds)
    context = {
        **board_context(board),
        "section": "compare",
        "drawing": drawing,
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


def _comparison(task: Task, a: Evaluation, b: Evaluation, subset: str) -> dict[str, Any]:
    differences = leaderboard.differences(a, b, a.version.subsets)
    scores_a, scores_b = (evaluation.result.report["subsets"] for evaluation in (a, b))
    curves_a, curves_b = (evaluation.result.curves.get(subset, {}) for evaluation in (a, b))
    return {
        "drawing": drawing_for(task),
        "subsets": list(differences),
        "subset": subset,
        "verdict": differences[subset],
        "differences": [(name, scores_a[name], scores_b[name], one) for name, one in differences.items()],
        "axis": interval_axis(task.ranking_metric, [(0, 0), *(one.interval for one in differences.values())]),
        "scores": {"A": scores_a[subset], "B": scores_b[subset]},
        "gaps": {key: _gap(key, scores_a[subset], scores_b[subset]) for key in task.metrics},
        "charts": charts_by_overlap({"A": curves_a, "B": curves_b}),
    }


def _gap(key: str, a: Mapping[str, Any], b: Mapping[str, Any]) -> float | None:
    value_a, value_b = a.get(key), b.get(key)
    return None if value_a is None or value_b is None else value_a - value_b


def _menus(request: HttpRequest, board: Board) -> dict[str, Options]:
    """What the two menus offer, in groups. A search reaches every entry that the visitor may see."""
    search = request.GET.get("q", "").strip()
    words = words_of(search)
    scored = Q(board=board, evaluation__status=Status.SCORED)
    rows = read_board(board, BoardQuery(search=search)).rows
    groups = {
        "Yours": _newest(board, policy.editable_entries(request.user).filter(scored), words),
        "On the board": [(row.id, _label(board, row.method, row.ranking_value, row.owner)) for row in rows],
    }
    if words:
        offered = [id for options in groups.values() for id, _ in options]
        others = policy.visible_entries(request.user).filter(scored).exclude(pk__in=offered)
        groups["Other runs"] = _newest(board, others, words)
    return {title: options for title, options in groups.items() if options}


def _newest(board: Board, entries: QuerySet[Submission], words: tuple[str, ...]) -> Options:
    entries = entries.order_by("-created_at")
    if words:
        methods = {id: fold(method) for id, method in entries.values_list("id", "method")}
        entries = entries.filter(pk__in=list(having_words(methods, words))[:PAGE_SIZE])
    rows = entries.values_list("id", "method", "evaluation__ranking_value", "created_at")[:PAGE_SIZE]
    return [(id, _label(board, method, value, f"{when:%Y-%m-%d %H:%M}")) for id, method, value, when in rows]


def _label(board: Board, method: str, value: float | None, owner_or_date: str) -> str:
    name = Truncator(method).chars(LONGEST_NAME)
    return f"{name} · {TEXT.value(board.ranking_metric, value)} · {owner_or_date}"
