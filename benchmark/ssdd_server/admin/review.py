"""The queue of entries that are too close to the labels."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from ..forms import ChangesOnly
from ..models import HeldSubmission, Hold, Submission
from ..services import entries
from .actions import SHOWN_AT, page_time, shown_at
from .submissions import FACTS, EntryAdmin, OwnerFilter


class ReviewForm(ChangesOnly):
    decision = forms.ChoiceField(
        choices=[(Hold.RELEASED, "Release: it may go on the board"), (Hold.REJECTED, "Reject: it stays off")],
        widget=forms.RadioSelect,
    )
    reason = forms.CharField(max_length=2000, widget=forms.Textarea, help_text="The owner sees this.")


class ReviewFilter(admin.SimpleListFilter):
    title = "review"
    parameter_name = "decided"

    def lookups(self, request: HttpRequest, model_admin: admin.ModelAdmin) -> list[tuple[str, str]]:
        return [("yes", "Already decided")]

    def choices(self, changelist: Any) -> Any:
        waiting, *rest = super().choices(changelist)
        return [{**waiting, "display": "Waiting"}, *rest]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        return queryset.exclude(hold=Hold.HELD) if self.value() else queryset.filter(hold=Hold.HELD)


@admin.register(HeldSubmission)
class ReviewQueue(EntryAdmin):
    form = ReviewForm
    list_display = ["method", "owner_link", "board", "score", "public", "hold", "hold_reason", "created_at"]
    list_filter = [ReviewFilter, OwnerFilter]
    actions = ["delete_selected", "release", "reject"]
    change_form_template = "admin/ssdd/review.html"
    ordering = ["-public", "created_at"]
    readonly_fields = ["method", *FACTS, "description", "paper_url", "code_url", "review_note"]
    fields = [*readonly_fields, "decision", "reason"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).exclude(hold=Hold.NONE)

    def render_change_form(
        self, request: HttpRequest, context: dict, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        context[SHOWN_AT] = request.POST.get(SHOWN_AT) or page_time()
        return super().render_change_form(request, context, *args, **kwargs)

    def save_model(self, request: HttpRequest, obj: Submission, form: Any, change: bool) -> None:
        release, reason = form.cleaned_data["decision"] == Hold.RELEASED, form.cleaned_data["reason"]
        entries.review(obj, release=release, note=reason, shown_at=shown_at(request))

    def construct_change_message(self, request: HttpRequest, form: Any, *args: Any, **kwargs: Any) -> Any:
        return "{decision}: {reason}".format(**form.cleaned_data)
