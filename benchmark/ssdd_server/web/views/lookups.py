"""From an address to the rows behind it, or to a 404."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, render

from ssdd_eval import SSDDError

from ...errors import Invalid, Unavailable, http_status
from ...middleware import with_retry_after
from ...models import Board, Evaluation, Status, Submission

View = Callable[..., HttpResponseBase]
WITH_ENTRY = ("owner", "board__dataset", "board__version", "evaluation__version__snapshot")


class SignedIn(HttpRequest):
    """The request of a view behind login_required."""

    user: User


def all_boards() -> list[Board]:
    """The default dataset's come first."""
    return list(Board.objects.select_related("dataset", "version__snapshot"))


def boards_of(boards: list[Board], dataset: str | None) -> list[Board]:
    """With no dataset named, the default one's, which are none on a site with nothing loaded."""
    name = dataset or next((board.dataset.name for board in boards), None)
    own = [board for board in boards if board.dataset.name == name]
    if dataset and not own:
        raise Http404
    return own


def pick_board(boards: list[Board], dataset: str, task: str) -> Board:
    for board in boards:
        if (board.dataset.name, board.task) == (dataset, task):
            return board
    raise Http404


def board_per_dataset(boards: list[Board], task: str = "") -> list[Board]:
    """Where a switch between datasets leads: to the same task, if the dataset has it."""
    by_dataset: dict[int, Board] = {}
    for board in boards:
        if board.dataset_id not in by_dataset or board.task == task:
            by_dataset[board.dataset_id] = board
    return list(by_dataset.values())


def visible_entries(request: HttpRequest) -> QuerySet[Submission]:
    return Submission.objects.visible_to(request.user).select_related(*WITH_ENTRY)


def visible_entry(request: HttpRequest, id: str) -> Submission:
    if not id.isalnum():  # PostgreSQL raises on a NUL
        raise Http404
    return get_object_or_404(visible_entries(request), pk=id)


def scored_entry(request: HttpRequest, id: str) -> tuple[Submission, Evaluation]:
    entry = visible_entry(request, id)
    if entry.status == Status.FAILED:
        raise Invalid(f"“{entry.method}” has no score, because its scoring failed. Its result page says why.")
    if entry.evaluation is None or entry.status != Status.SCORED:
        raise Invalid(f"“{entry.method}” has no score yet.")
    return entry, entry.evaluation


def own_entry(request: SignedIn, id: str) -> Submission:
    return get_object_or_404(request.user.submissions.select_related(*WITH_ENTRY), pk=id)


def choice(request: HttpRequest, name: str, options: Any) -> str:
    """A parameter of the address that must be one of the options. The first is its default."""
    allowed = list(options)
    value = request.GET.get(name) or allowed[0]
    if value not in allowed:
        raise Invalid(f"“{name}” must be one of: {', '.join(filter(None, allowed))}.")
    return value


def page_number(request: HttpRequest) -> int:
    text = request.GET.get("page") or "1"
    if not (text.isdecimal() and len(text) < 10 and int(text) > 0):
        raise Invalid("“page” must be a whole number from 1.")
    return int(text)


def explained(view: View) -> View:
    """Answers a bad address, or a service's refusal, with a page that gives the reason."""

    @wraps(view)
    def wrapper(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        try:
            return view(request, **kwargs)
        except SSDDError as error:
            status = 400 if isinstance(error, Invalid) else http_status(error)
            refresh = error.retry_after if isinstance(error, Unavailable) and request.method == "GET" else 0
            reason = f"{error} This page reloads by itself." if refresh else str(error)
            page = render(request, "400.html", {"reason": reason, "status": status}, status=status)
            if refresh:
                page["Refresh"] = refresh
            return with_retry_after(page, error)

    return wrapper
