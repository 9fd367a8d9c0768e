from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from ..models import DETAIL_FIELDS, Evaluation, Submission
from ..services import entries, rescoring
from .base import DeletesWhole, TextAdmin
from .rescores import may_rescore, start_rescore

FACTS = ["owner", "board", "created_at", "status", "ap", "file_name", "hold", "hold_reason"]


class History(admin.TabularInline):
    model = Evaluation
    verbose_name_plural = "history"
    fields = readonly_fields = ("version", "status", "AP", "attempts", "finished_at", "rescore", "error")
    can_delete = False
    max_num = 0


class StaleFilter(admin.SimpleListFilter):
    title = "score"
    parameter_name = "stale"

    def lookups(self, request: HttpRequest, model_admin: admin.ModelAdmin) -> list[tuple[str, str]]:
        return [("yes", "Stale, or failed on the newest labels")]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        return queryset.filter(pk__in=rescoring.stale().values("pk")) if self.value() else queryset


class EntryAdmin(DeletesWhole, TextAdmin):
    list_select_related = ["owner", "board__dataset", "evaluation"]
    search_fields = ["id", "method", "owner__username"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    @admin.display(description="AP", ordering="evaluation__AP")
    def ap(self, submission: Submission) -> str | None:
        ap = submission.evaluation.AP if submission.evaluation else None
        return None if ap is None else f"{100 * ap:.1f}"

    def delete_model(self, request: HttpRequest, obj: Submission) -> None:
        entries.delete(obj)


@admin.register(Submission)
class SubmissionAdmin(EntryAdmin):
    list_display = ["method", "owner", "board", "status", "ap", "public", "hold", "created_at"]
    list_filter = ["board", "evaluation__status", StaleFilter, "hold", "public", "reference"]
    ordering = ["-created_at"]
    readonly_fields = [*FACTS, "review_note"]
    fields = [*readonly_fields, "public", *DETAIL_FIELDS]
    inlines = [History]
    actions = ["rescore", "hold_for_review"]

    def save_model(self, request: HttpRequest, obj: Submission, form: Any, change: bool) -> None:
        entries.update(obj, {name: form.cleaned_data[name] for name in form.changed_data})

    def has_rescore_permission(self, request: HttpRequest) -> bool:
        return may_rescore(request)

    @admin.action(description="Re-score selected submissions", permissions=["rescore"])
    def rescore(self, request: HttpRequest, submissions: QuerySet[Submission]) -> HttpResponse | None:
        return start_rescore(self, request, submissions, "chosen entries")

    @admin.action(description="Hold selected submissions for review", permissions=["change"])
    def hold_for_review(self, request: HttpRequest, submissions: QuerySet[Submission]) -> None:
        for submission in submissions:
            entries.hold(submission)
            self.log_change(request, submission, "Held for review.")
        self.message_user(request, "They are off the boards, and wait under Held submissions.")
