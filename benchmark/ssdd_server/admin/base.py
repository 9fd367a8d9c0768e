"""What the admin's pages have in common. Here a row is a line of one of its lists."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.db import transaction
from django.db.models import Model, QuerySet, URLField
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html

from ssdd_eval.present.notation import TEXT

from ..errors import Invalid
from ..forms import ChangesOnly
from ..models import Board
from .actions import SHOWN_AT, DatedActionForm, confirmation, is_confirmed, page_time


def score_text(board: Board, ranking_value: float | None) -> str | None:
    metric = board.ranking_metric
    return None if ranking_value is None else f"{metric.key} {TEXT.value(metric, ranking_value)}"


def link_to_list(model: str, text: object, **query: Any) -> str:
    return format_html('<a href="{}">{}</a>', reverse(f"admin:ssdd_{model}_changelist", query=query), text)


class StaffAdmin(admin.ModelAdmin):
    """Saves only what its user changed, under a lock. A service's refusal undoes all, and is shown."""

    form: type[forms.ModelForm] = ChangesOnly
    formfield_overrides = {URLField: {"assume_scheme": "https"}}
    action_form = DatedActionForm

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return self.all_or_nothing(super().changeform_view, request, *args, **kwargs)

    def changelist_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return self.all_or_nothing(super().changelist_view, request, *args, **kwargs)

    def delete_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return self.all_or_nothing(super().delete_view, request, *args, **kwargs)

    def all_or_nothing(
        self, view: Callable[..., HttpResponse], request: HttpRequest, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        if request.method != "POST":
            return view(request, *args, **kwargs)
        try:
            with transaction.atomic():
                return view(request, *args, **kwargs)
        except Invalid as error:
            self.message_user(request, str(error), messages.ERROR)
            return redirect(request.get_full_path())

    def response_action(
        self, request: HttpRequest, queryset: QuerySet, *args: Any, **kwargs: Any
    ) -> HttpResponse | None:
        selected = set(request.POST.getlist(ACTION_CHECKBOX_NAME))
        if queryset.filter(pk__in=selected).count() < len(selected):
            raise Invalid(
                "A row has left this list since you opened the page, so nothing was done. Look again."
            )
        return super().response_action(request, queryset, *args, **kwargs)

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Any:
        row = super().get_object(request, object_id, from_field)
        if row is None or request.method != "POST":
            return row
        self.lock(row)
        return super().get_object(request, object_id, from_field)

    def describe(self, row: Any) -> str:
        """On a page that asks before an action."""
        return str(row)

    def lock(self, row: Model) -> None:
        list(self.model._base_manager.select_for_update(no_key=True).filter(pk=row.pk))


class ReadOnlyAdmin(StaffAdmin):
    """For rows that only the services may write."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class DeletingAdmin(StaffAdmin):
    """Deletes through `delete_queryset`. The right to delete a row covers all that belongs to it."""

    deletion_warning: str

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> tuple[list, dict, set, list]:
        return [], {}, set(), []

    def render_delete_form(self, request: HttpRequest, context: dict) -> HttpResponse:
        row = self.model.objects.filter(pk=context["object"].pk)
        return confirmation(self, request, row, "Delete", self.deletion_warning, {SHOWN_AT: page_time()})

    def delete_model(self, request: HttpRequest, obj: Model) -> None:
        self.delete_queryset(request, self.model.objects.filter(pk=obj.pk))

    @admin.action(description="Delete selected %(verbose_name_plural)s", permissions=["delete"])
    def delete_selected(self, request: HttpRequest, rows: QuerySet) -> HttpResponse | None:
        """Django's own sends a field for each row, and a request may have only 1,000."""
        if not is_confirmed(request):
            return confirmation(self, request, rows, "Delete", self.deletion_warning)
        deleted = list(rows)
        self.log_deletions(request, deleted)  # type: ignore[arg-type]
        self.delete_queryset(request, rows)
        self.message_user(request, f"Deleted: {len(deleted):,}.")
        return None
