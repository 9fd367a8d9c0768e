from typing import Any

from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse

from .. import policy
from ..models import DETAIL_FIELDS, Evaluation, Hold, ModelRun, Submission
from ..services import boards, entries, rescoring
from .actions import confirmation, log_changes, reason_form, shown_at
from .base import DeletingAdmin, link_to_list, score_text
from .rescores import start_rescore

OWNERS_OFFERED = 10
FACTS = ["owner", "board", "created_at", "status", "score", "file_name", "hold", "hold_reason"]


class History(admin.TabularInline):
    model = Evaluation
    verbose_name_plural = "history"
    fields = readonly_fields = (
        "version",
        "status",
        "ranking_value",
        "attempts",
        "finished_at",
        "rescore",
        "error",
    )
    can_delete = False
    max_num = 0


class Run(admin.StackedInline):
    """Only here is the whole error of a model that failed on secret images."""

    model = ModelRun
    verbose_name = "run of its model"
    fields = readonly_fields = ("model_name", "cost", "status", "attempts", "machine", "error", "staff_error")
    can_delete = False
    max_num = 0

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True  # to whoever may open the entry

    def model_name(self, run: ModelRun) -> str:
        return run.submission.model_name

    def cost(self, run: ModelRun) -> str:
        return ", ".join(f"{key}: {value}" for key, value in (run.submission.cost or {}).items()) or "-"


class StaleFilter(admin.SimpleListFilter):
    title = "score"
    parameter_name = "stale"

    def lookups(self, request: HttpRequest, model_admin: admin.ModelAdmin) -> list[tuple[str, str]]:
        return [("yes", "Stale, or failed on the newest labels")]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        return queryset.filter(pk__in=rescoring.stale_entries().values("pk")) if self.value() else queryset


class OwnerFilter(admin.SimpleListFilter):
    """Offers those with the most entries. Any other owner is a click on their name in the list."""

    title = parameter_name = "owner"

    def lookups(self, request: HttpRequest, model_admin: admin.ModelAdmin) -> list[tuple[str, str]]:
        owners = model_admin.get_queryset(request).values_list("owner__username").annotate(count=Count("pk"))
        names = {name for name, _ in owners.order_by("-count")[:OWNERS_OFFERED]}
        return [(name, name) for name in sorted(filter(None, {*names, self.value()}))]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        return queryset.filter(owner__username=self.value()) if self.value() else queryset


def link_to_entries(owner: User, text: object) -> str:
    return link_to_list("submission", text, owner=owner.username)


class EntryAdmin(DeletingAdmin):
    list_select_related = ["owner", "board__dataset", "evaluation"]
    search_fields = ["id", "method", "owner__username"]
    deletion_warning = "Their files and scores are deleted too. This cannot be undone."

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).filter(policy.visible_to(request.user))

    @admin.display(ordering="evaluation__ranking_value")
    def score(self, submission: Submission) -> str | None:
        evaluation = submission.evaluation
        return score_text(submission.board, evaluation.ranking_value if evaluation else None)

    @admin.display(description="owner", ordering="owner__username")
    def owner_link(self, submission: Submission) -> str:
        return link_to_entries(submission.owner, submission.owner)

    def describe(self, row: Any) -> str:
        return f"{row}, by {row.owner}"

    def lock(self, row: Any) -> None:
        boards.lock(row.board_id)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet) -> None:
        entries.delete_all(queryset, shown_at(request))

    def has_review_permission(self, request: HttpRequest) -> bool:
        return policy.can_review(request.user)

    @admin.action(description="Reject selected submissions", permissions=["review"])
    def reject(self, request: HttpRequest, submissions: QuerySet[Submission]) -> HttpResponse | None:
        warning = "They leave the boards, and their owners cannot publish them again."
        return self.decide(request, submissions, Hold.REJECTED, "Reject", warning)

    @admin.action(description="Release selected submissions", permissions=["review"])
    def release(self, request: HttpRequest, submissions: QuerySet[Submission]) -> HttpResponse | None:
        warning = "Those that are public go on the boards."
        return self.decide(request, submissions, Hold.RELEASED, "Release", warning)

    def decide(
        self, request: HttpRequest, submissions: QuerySet[Submission], decision: Hold, verb: str, warning: str
    ) -> HttpResponse | None:
        form = reason_form(request)
        if not form.is_valid():
            return confirmation(self, request, submissions, verb, warning, form=form)
        reason = form.cleaned_data["reason"]
        decided = entries.review_all(
            submissions, release=decision == Hold.RELEASED, note=reason, shown_at=shown_at(request)
        )
        log_changes(request, decided, f"{decision}: {reason}")
        self.message_user(request, f"{decision.label}: {len(decided):,}.")
        return None


@admin.register(Submission)
class SubmissionAdmin(EntryAdmin):
    list_display = ["method", "owner_link", "board", "status", "score", "public", "hold", "created_at"]
    list_filter = ["board", "evaluation__status", StaleFilter, "hold", "public", "reference", OwnerFilter]
    ordering = ["-created_at"]
    readonly_fields = [*FACTS, "review_note"]
    fields = [*readonly_fields, "team", "public", *DETAIL_FIELDS]
    actions = ["delete_selected", "rescore", "hold_for_review", "reject"]

    def get_inlines(self, request: HttpRequest, obj: Any) -> list:
        return [Run, History] if obj and hasattr(obj, "model_run") else [History]

    def lookup_allowed(self, lookup: str, *args: Any, **kwargs: Any) -> bool:
        return lookup == "board__dataset__id__exact" or super().lookup_allowed(lookup, *args, **kwargs)

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        """In a challenge, the site chooses which entry is a team's row."""
        in_challenge = obj is not None and obj.board.dataset.challenge_id is not None
        return [*self.readonly_fields, "team", "public"] if in_challenge else [*self.readonly_fields, "team"]

    def save_model(self, request: HttpRequest, obj: Submission, form: Any, change: bool) -> None:
        entries.update(obj, form.changes())

    def has_rescore_permission(self, request: HttpRequest) -> bool:
        return policy.can_rescore(request.user)

    @admin.action(description="Re-score selected submissions", permissions=["rescore"])
    def rescore(self, request: HttpRequest, submissions: QuerySet[Submission]) -> HttpResponse | None:
        return start_rescore(self, request, submissions, "chosen entries")

    def has_hold_permission(self, request: HttpRequest) -> bool:
        return policy.can_hold(request.user)

    @admin.action(description="Hold selected submissions for review", permissions=["hold"])
    def hold_for_review(self, request: HttpRequest, submissions: QuerySet[Submission]) -> None:
        chosen = submissions.count()
        held = entries.hold_all(submissions, shown_at(request))
        log_changes(request, held, "Held for review.")
        if held:
            self.message_user(request, f"Off the boards, and waiting under Held submissions: {len(held):,}.")
        if chosen > len(held):
            left = f"Already held or rejected, and left as they were: {chosen - len(held):,}."
            self.message_user(request, left, messages.WARNING)
