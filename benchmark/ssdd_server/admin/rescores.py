from collections.abc import Iterable
from typing import Any, cast

from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html_join

from ssdd_eval.options import with_labels

from .. import policy
from ..models import Board, Rescore, Submission
from ..services import rescoring, version_changes
from .base import ReadOnlyAdmin

REFRESH_SECONDS = 2


def entry_lines(notes: Iterable[tuple[Submission, str]]) -> str:
    """A line of HTML for each entry, with a link to it and a note on it."""
    line = '<div><a href="{}">{}</a>, by {}, on {}: <b>{}</b></div>'
    values = (
        (
            reverse("admin:ssdd_submission_change", args=[entry.pk]),
            entry,
            entry.owner,
            entry.board,
            with_labels(note),
        )
        for entry, note in notes
    )
    return format_html_join("", line, values)


def start_rescore(
    page: admin.ModelAdmin, request: HttpRequest, entries: QuerySet[Submission], description: str
) -> HttpResponse | None:
    if not entries.exists():
        page.message_user(request, "Nothing to re-score.", messages.WARNING)
        return None
    rescore = rescoring.start(entries, description, cast(User, request.user))
    page.log_addition(request, rescore, f"Started, for {rescore.changes.count()} entries.")
    return redirect("admin:ssdd_rescore_change", rescore.pk)


def board_state(board: Board) -> str:
    if board.next_version_id is None:
        return "Up to date"
    if rescoring.is_under_way(board):
        return "Being re-scored"
    if lost := version_changes.lost_entries(board).count():
        return f"Waits for the staff: its move would lose entries ({lost:,})"
    return "Waits for a re-score"


@admin.register(Rescore)
class RescoreAdmin(ReadOnlyAdmin):
    list_display = ["__str__", "started_by", "created_at", "progress", "finished_at"]
    fields = [
        "description",
        "started_by",
        "created_at",
        "progress",
        "finished_at",
        "waiting_boards",
        "what_changed",
    ]
    actions = ["cancel"]
    change_form_template = "admin/ssdd/rescore.html"

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return policy.can_rescore(request.user) or super().has_view_permission(request, obj)

    def has_rescore_permission(self, request: HttpRequest) -> bool:
        return policy.can_rescore(request.user)

    @admin.action(description="Cancel selected re-scores", permissions=["rescore"])
    def cancel(self, request: HttpRequest, rescores: QuerySet[Rescore]) -> None:
        for rescore in rescores:
            rescoring.cancel(rescore)
            self.log_change(request, rescore, "Cancelled.")
        self.message_user(request, "Cancelled. The scores that were made stay.")

    def progress(self, rescore: Rescore) -> str:
        done, total = rescoring.progress(rescore)
        if rescore.cancelled:
            return f"Cancelled after {done}"
        if not total:
            return "Nothing to score"
        delays = [
            f"{count} will be tried again: {reason}" for reason, count in rescoring.delays(rescore).items()
        ]
        return ". ".join([f"{done} of {total}", *delays])

    def waiting_boards(self, rescore: Rescore) -> str:
        waiting = rescoring.waiting_boards(rescore)
        links = (
            (reverse("admin:ssdd_board_change", args=[board.pk]), board, board_state(board))
            for board in waiting
        )
        return format_html_join("", '<div><a href="{}">{}</a>: {}</div>', links) or "None"

    def what_changed(self, rescore: Rescore) -> str:
        if rescore.finished_at is None:
            return "Shown when the re-score ends."
        lines = entry_lines(
            (change.submission, change.summary) for change in rescoring.notable_changes(rescore)
        )
        return lines or "No score or rank changed, and no entry failed."

    def render_change_form(
        self, request: HttpRequest, context: dict, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        is_open = context["original"].finished_at is None
        context["may_cancel"] = is_open and policy.can_rescore(request.user)
        response = super().render_change_form(request, context, *args, **kwargs)
        if is_open:
            response["Refresh"] = REFRESH_SECONDS
        return response
