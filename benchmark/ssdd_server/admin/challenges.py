"""Challenges and their phases. Only a challenge's file makes them, and only the schedule is edited here."""

from typing import Any

from django.contrib import admin
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.urls import reverse
from django.utils.html import format_html_join
from django.utils.http import content_disposition_header

from .. import policy
from ..errors import Invalid
from ..forms import ChangesOnly
from ..models import Challenge, Dataset, Phase
from ..services import challenge_edits, challenge_export, challenges, exposure
from .base import StaffAdmin, link_to_list
from .tools import ToolsAdmin


@admin.register(Challenge)
class ChallengeAdmin(ToolsAdmin):
    list_display = ("name", "title", "stage", "deadline", "teams")
    fields = (
        "title", "stage", "schedule", "teams", "entries", "labels", "tasks", "accepts", "public_share",
        "team_size", "final_entries",
    )  # fmt: skip
    tools = {"export": ("Export", lambda user, _: policy.can_organise(user)), **ToolsAdmin.tools}

    def get_queryset(self, request: HttpRequest) -> QuerySet[Challenge]:
        return challenges.visible().annotate(team_count=Count("teams")).order_by("-pk")

    def dataset_of(self, row: Challenge) -> Dataset:
        return row.dataset

    def offers(self, tool: str, row: Challenge) -> bool:
        return super().offers(tool, row) and (tool != "publish" or row.finished_at is not None)

    def render_change_form(
        self, request: HttpRequest, context: dict, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        context["warnings"] = exposure.warnings(context["original"])
        return super().render_change_form(request, context, *args, **kwargs)

    def stage(self, challenge: Challenge) -> str:
        return challenge.stage.label

    def deadline(self, challenge: Challenge) -> str:
        return challenges.utc(challenge.deadline)

    def teams(self, challenge: Any) -> str:
        return link_to_list("team", f"{challenge.team_count:,}", challenge__id__exact=challenge.pk)

    def schedule(self, challenge: Challenge) -> str:
        lines = (
            (
                reverse("admin:ssdd_phase_change", args=[phase.pk]),
                phase.name,
                challenges.utc(phase.opens),
                challenges.utc(phase.closes),
                phase.daily_quota,
            )
            for phase in challenge.phases.all()
        )
        return format_html_join("", '<div><a href="{}">{}</a>: {} to {}, daily quota {}</div>', lines)

    def publish(self, request: HttpRequest, row: Challenge) -> HttpResponse:
        if row.finished_at is None:
            raise Invalid(f"The labels of {row} can be published once its final board has appeared.")
        return super().publish(request, row)

    def export(self, request: HttpRequest, row: Challenge) -> StreamingHttpResponse:
        chunks = challenge_export.as_zip(challenge_export.contents_of(row))
        self.log_change(request, row, "Exported.")
        response = StreamingHttpResponse(chunks, content_type="application/zip")
        response["Content-Disposition"] = content_disposition_header(True, f"{row.name}-export.zip") or ""
        return response


class PhaseForm(ChangesOnly):
    class Meta:
        labels = {"opens": "Opens (UTC)", "closes": "Closes (UTC)"}
        help_texts = {
            "closes": "When the last phase has closed, the challenge cannot open again.",
            "daily_quota": "Uploads of a team in any 24 hours.",
        }

    def clean(self) -> dict[str, Any] | None:
        if not self.errors:
            stored = self.instance
            edited = Phase(pk=stored.pk, challenge=stored.challenge, name=stored.name, **self.cleaned_data)
            for mistake in challenge_edits.mistakes_in_admin_edit(edited):
                key, _, words = mistake.partition(": ")
                edited_keys = [name for name in self.changed_data if key.endswith(name)] or self.changed_data
                self.add_error(next(iter(edited_keys), None), words)
        return super().clean()


@admin.register(Phase)
class PhaseAdmin(StaffAdmin):
    form = PhaseForm
    list_display = ["name", "challenge", "opens_at", "closes_at", "daily_quota"]
    list_filter = ["challenge"]
    ordering = ["-challenge__id", "opens"]
    readonly_fields = ["challenge", "name"]
    fields = [*readonly_fields, *challenge_edits.SCHEDULE]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return policy.can_organise(request.user) or super().has_view_permission(request, obj)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        # A page that was opened before the close is told why it cannot save.
        is_fixed = obj is not None and obj.challenge.closed_at and request.method != "POST"
        return policy.can_organise(request.user) and not is_fixed

    @admin.display(description="opens", ordering="opens")
    def opens_at(self, phase: Phase) -> str:
        return challenges.utc(phase.opens)

    @admin.display(description="closes", ordering="closes")
    def closes_at(self, phase: Phase) -> str:
        return challenges.utc(phase.closes)

    def lock(self, row: Any) -> None:
        challenges.lock(row.challenge_id)

    def save_model(self, request: HttpRequest, obj: Phase, form: Any, change: bool) -> None:
        if form.changed_data:
            challenge_edits.save_admin_edit(obj)
            self.message_user(request, "Make the same edit in the challenge's file before you load it again.")

    def construct_change_message(self, request: HttpRequest, form: Any, *args: Any, **kwargs: Any) -> Any:
        written = [f"{key} = {challenge_edits.as_written(form.instance, key)}" for key in form.changed_data]
        return f"{form.instance.challenge}: {', '.join(written) or 'no change'}"
