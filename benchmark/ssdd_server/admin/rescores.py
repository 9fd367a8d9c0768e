from typing import Any, cast

from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import format_html_join

from ..models import Board, Rescore, Submission
from ..services import moves, rescoring
from .base import ReadOnlyAdmin

REFRESH_SECONDS = 2


def may_rescore(request: HttpRequest) -> bool:
    return request.user.has_perm("ssdd.add_rescore")


def start_rescore(
    site: admin.ModelAdmin, request: HttpRequest, submissions: QuerySet[Submission], description: str
) -> HttpResponse | None:
    if not submissions.exists():
        site.message_user(request, "Nothing to re-score.", messages.WARNING)
        return None
    run = rescoring.start(submissions, description, cast(User, request.user))
    site.log_addition(request, run, f"Started, for {run.changes.count()} entries.")
    return redirect("admin:ssdd_rescore_change", run.pk)


def board_state(board: Board) -> str:
    if board.next_version_id is None:
        return "Up to date"
    if rescoring.under_way(board):
        return "Being re-scored"
    if lost := moves.losses(board).count():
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
    change_form_template = "admin/ssdd/run.html"

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return may_rescore(request) or super().has_view_permission(request, obj)

    def has_rescore_permission(self, request: HttpRequest) -> bool:
        return may_rescore(request)

    @admin.action(description="Cancel selected re-scores", permissions=["rescore"])
    def cancel(self, request: HttpRequest, runs: QuerySet[Rescore]) -> None:
        for run in runs:
            rescoring.cancel(run)
            self.log_change(request, run, "Cancelled.")
        self.message_user(request, "Cancelled. The scores that were made stay.")

    def progress(self, run: Rescore) -> str:
        done, total = rescoring.progress(run)
        if run.cancelled:
            return f"Cancelled after {done}"
        if not total:
            return "Nothing to score"
        delays = [f"{count} will be tried again: {reason}" for reason, count in rescoring.delays(run).items()]
        return ". ".join([f"{done} of {total}", *delays])

    def waiting_boards(self, run: Rescore) -> str:
        waiting = Board.objects.filter(next_version__in=run.evaluations.values("version"))
        links = (
            (reverse("admin:ssdd_board_change", args=[one.pk]), one, board_state(one)) for one in waiting
        )
        return format_html_join("", '<div><a href="{}">{}</a>: {}</div>', links) or "None"

    def what_changed(self, run: Rescore) -> str:
        if run.finished_at is None:
            return "Shown when the run ends."
        return render_to_string("admin/ssdd/changes.html", {"changes": rescoring.differences(run)})

    def render_change_form(
        self, request: HttpRequest, context: dict, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        is_open = context["original"].finished_at is None
        context["may_cancel"] = is_open and may_rescore(request)
        response = super().render_change_form(request, context, *args, **kwargs)
        if is_open:
            response["Refresh"] = REFRESH_SECONDS
        return response
