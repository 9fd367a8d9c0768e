from typing import Any, cast

from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string

from ..models import Rescore, Submission
from ..services import rescoring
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


@admin.register(Rescore)
class RescoreAdmin(ReadOnlyAdmin):
    list_display = ["__str__", "started_by", "created_at", "progress", "finished_at"]
    fields = ["description", "started_by", "created_at", "progress", "finished_at", "what_changed"]

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return may_rescore(request) or super().has_view_permission(request, obj)

    def progress(self, run: Rescore) -> str:
        return "{} of {}".format(*rescoring.progress(run))

    def what_changed(self, run: Rescore) -> str:
        if run.finished_at is None:
            return "Shown when the run ends."
        return render_to_string("admin/ssdd/changes.html", {"changes": rescoring.differences(run)})

    def render_change_form(
        self, request: HttpRequest, context: dict, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        response = super().render_change_form(request, context, *args, **kwargs)
        if context["original"].finished_at is None:
            response["Refresh"] = REFRESH_SECONDS
        return response
