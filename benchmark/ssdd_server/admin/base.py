from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet, URLField
from django.http import HttpRequest

from ..services.validation import storable


class PrintableForm(forms.ModelForm):
    def clean(self) -> None:
        for name, value in list(self.cleaned_data.items()):
            if isinstance(value, str) and value != storable(value):
                self.add_error(name, "Control characters are not allowed.")


class TextAdmin(admin.ModelAdmin):
    """For rows whose texts and links the public will see."""

    form = PrintableForm
    formfield_overrides = {URLField: {"assume_scheme": "https"}}


class ReadOnlyAdmin(admin.ModelAdmin):
    """For rows that only the services may write."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class DeletesWhole(admin.ModelAdmin):
    """Deletes through `delete_model`. The right to delete a row covers all that belongs to it."""

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> tuple[list, dict, set, list]:
        return [f"{row}, and all that belongs to it" for row in objs], {}, set(), []

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet) -> None:
        for row in queryset:
            self.delete_model(request, row)
