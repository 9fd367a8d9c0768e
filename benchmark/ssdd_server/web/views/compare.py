"""Two methods side by side."""

from dataclasses import dataclass
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from ssdd_eval.present.charts import interval_axis
from ssdd_eval.present.curves import charts_by_overlap, mean_curves
from ssdd_eval.present.methods import Method
from ssdd_eval.present.overlays import drawing_for
from ssdd_eval.present.table_cells import column_cells
from ssdd_eval.present.table_columns import MetricColumn
from ssdd_eval.present.worst_images import largest_shares_first, typical_run
from ssdd_eval.statistics.shares import image_shares
from ssdd_eval.tasks import Task

from ... import policy
from ...models import Submission
from ...services import boards, display, methods, standings
from ...services.search import fold
from .. import pictures
from ..boards import board_context, task_of
from ..entries import scored_entry
from ..menus import menus
from ..request_handling import choice, errors_as_pages, page_number

PAIRS_A_PAGE = 6
MOST_RUNS_READ = 10  # of a side, to rank the images: each one's file is read again


@dataclass(frozen=True)
class Side:
    """An entry of the address, with the runs that it stands for."""

    entry: Submission
    title: str  # what a sentence calls it
    runs: dict[str, Submission]  # by id, newest first
    method: Method
    public_runs: int  # of its row on the board, or 1 if it is on none

    @property
    def is_partial(self) -> bool:
        return 1 < len(self.runs) < self.public_runs

    @property
    def typical(self) -> Submission:
        return self.runs[typical_run(task_of(self.entry.board), self.method).source]

    @property
    def tick(self) -> str:
        """In the address of a table."""
        return f"{'row' if len(self.runs) > 1 else 'entry'}={self.entry.pk}"


@require_safe
@errors_as_pages
def compare(request: HttpRequest) -> HttpResponse:
    entries = {side: scored_entry(request, id)[0] for side in "ab" if (id := request.GET.get(side))}
    board = next((entry.board for entry in entries.values()), None)
    dataset = board.dataset.name if board else request.GET.get("dataset")
    by_task = {one.task: one for one in boards.of_dataset(boards.visible_boards(request.user), dataset)}
    if not by_task:
        return redirect("home")
    board = board or by_task[choice(request, "task", by_task)]
    context = {
        **board_context(board),
        "section": "compare",
        "boards": by_task.values(),
        "chosen": {side: entries.get(side) for side in "ab"},
        "menus": menus(request, board),
    }
    if len(entries) == 2:
        a, b = _sides(request, entries["a"], entries["b"], methods.MAX_ENTRIES)
        context |= _sides_context(request, a, b)
        context |= _comparison(task_of(board), a.method, b.method, context["subsets"], context["subset"])
        context["can_see_labels"] = policy.can_see_labels(request.user, board)
    else:
        context["subset"] = choice(request, "subset", board.version.subsets)
    return render(request, "web/compare.html", context)


@require_safe
@errors_as_pages
def compare_images(request: HttpRequest) -> HttpResponse:
    """A page of its own, since it reads the runs' files again. The comparison fetches its first page."""
    (entry_a, evaluation), (entry_b, _) = (scored_entry(request, request.GET.get(side, "")) for side in "ab")
    board, task = entry_a.board, task_of(entry_a.board)
    a, b = sides = _sides(request, entry_a, entry_b, MOST_RUNS_READ)
    context = board_context(board) | _sides_context(request, a, b)
    dataset, subset = display.labels(request.user, board, evaluation.version), context["subset"]

    runs_a, runs_b = ([pictures.StoredRun(request, run) for run in side.runs.values()] for side in sides)
    shares = image_shares(runs_a, runs_b, subset)
    images = largest_shares_first(shares, dataset.subsets[subset])
    page = Paginator(images, PAIRS_A_PAGE).get_page(page_number(request))

    drawing = drawing_for(task)
    reports = [pictures.report_to_draw(request, side.typical) for side in sides]
    with_thresholds = [(report, drawing.default_threshold(report)) for report in reports]
    drawn = pictures.of_predictions(request, board, dataset, page, with_thresholds)
    context |= {
        "section": "compare",
        "drawing": drawing,
        "most_runs": MOST_RUNS_READ,
        "difference": float(shares.sum()),
        "page": page,
        "pairs": list(zip(shares[list(page)].tolist(), drawn[::2], drawn[1::2], strict=True)),
    }
    return render(request, "web/compare_images.html", context)


def _sides(request: HttpRequest, a: Submission, b: Submission, most_runs: int) -> tuple[Side, Side]:
    """An entry on the board stands for its row, unless both are runs of that row or `runs` is "single"."""
    version = methods.common_version([a, b])
    of_rows = standings.run_ids_of([a, b])
    ids_a, ids_b = of_rows.get(a.pk, [a.pk]), of_rows.get(b.pk, [b.pk])
    if ids_a == ids_b:
        ids_a, ids_b = [a.pk], [b.pk]
    is_single = choice(request, "runs", ["mean", "single"]) == "single"

    def runs_of(entry: Submission, run_ids: list[str]) -> list[Submission]:
        if len(run_ids) == 1 or is_single:
            return [entry]
        return methods.chosen_entries(request.user, entries=run_ids[:most_runs])

    runs_a, runs_b = runs_of(a, ids_a), runs_of(b, ids_b)
    tested = [(subset, a.board.ranking_metric.key) for subset in version.subsets]
    method_a, method_b = methods.methods_of_groups(request.user, [runs_a, runs_b], tested)
    title_a, title_b = _titles(a, b)
    return (
        Side(a, title_a, {run.pk: run for run in runs_a}, method_a, len(ids_a)),
        Side(b, title_b, {run.pk: run for run in runs_b}, method_b, len(ids_b)),
    )


def _titles(a: Submission, b: Submission) -> tuple[str, str]:
    """What a sentence calls the two, so that it never says "MyNet is behind MyNet"."""
    if fold(a.method) != fold(b.method):
        return a.method, b.method
    if a.owner_id != b.owner_id:
        return f"{a.method} (A, by {a.owner.username})", f"{b.method} (B, by {b.owner.username})"
    return f"{a.method} (A)", f"{b.method} (B)"


def _sides_context(request: HttpRequest, a: Side, b: Side) -> dict[str, Any]:
    subsets = list(a.method.runs[0].report["subsets"])
    return {
        "a": a,
        "b": b,
        "sides": {"A": a, "B": b},
        "has_single_run": min(len(a.runs), len(b.runs)) == 1,
        "has_means": max(a.public_runs, b.public_runs) > 1,
        "subsets": subsets,
        "subset": choice(request, "subset", subsets),
    }


def _comparison(task: Task, a: Method, b: Method, subsets: list[str], subset: str) -> dict[str, Any]:
    metric = task.ranking_metric
    cells = {name: column_cells(MetricColumn(name, metric), [a, b], against=1) for name in subsets}
    intervals = [ours.difference.interval for ours, _ in cells.values() if ours.difference]
    detail = {key: column_cells(MetricColumn(subset, one), [a, b], None) for key, one in task.metrics.items()}
    return {
        "drawing": drawing_for(task),
        "verdict": cells[subset][0].difference,
        "differences": [(name, ours, theirs, ours.difference) for name, (ours, theirs) in cells.items()],
        "axis": interval_axis(metric, [(0, 0), *intervals]),
        "scores": {
            letter: {key: pair[side].mean for key, pair in detail.items()} for side, letter in enumerate("AB")
        },
        "gaps": {key: _gap(ours.mean, theirs.mean) for key, (ours, theirs) in detail.items()},
        "charts": charts_by_overlap({"A": mean_curves(a, subset), "B": mean_curves(b, subset)}),
    }


def _gap(a: float | None, b: float | None) -> float | None:
    return None if a is None or b is None else a - b
