"""What the actions on a list's rows share: the page's time, a page that asks first, and the log."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Protocol, cast

from django import forms
from django.contrib.admin import AdminSite
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME, ActionForm
from django.contrib.admin.models import CHANGE, LogEntry
from django.contrib.admin.utils import model_ngettext
from django.core.exceptions import ValidationError
from django.db.models import Model, QuerySet
from django.db.models.options import Options
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils import timezone

from ..errors import Invalid
from ..forms import PlainText

SHOWN_AT = "shown_at"
ROWS_SHOWN = 20


class ListPage(Protocol):
    @property
    def admin_site(self) -> AdminSite: ...

    @property
    def opts(self) -> Options: ...

    def describe(self, row: Model) -> str: ...


def page_time() -> str:
    return timezone.now().isoformat()


def shown_at(request: HttpRequest) -> datetime | None:
    """When the page that sent this request was made."""
    try:
        return forms.DateTimeField(required=False).clean(request.POST.get(SHOWN_AT))
    except ValidationError:
        raise Invalid("The page was not understood. Try again from this one.") from None


class DatedActionForm(ActionForm):
    shown_at = forms.CharField(label="", required=False, initial=page_time, widget=forms.HiddenInput)


class ReasonForm(PlainText, forms.Form):
    reason = forms.CharField(
        max_length=2000,
        widget=forms.Textarea({"rows": 4, "class": "vLargeTextField"}),
        help_text="The owner sees this on each entry.",
    )


def is_confirmed(request: HttpRequest) -> bool:
    return "post" in request.POST


def reason_form(request: HttpRequest) -> ReasonForm:
    return ReasonForm(request.POST if is_confirmed(request) else None)


def confirmation(
    page: ListPage,
    request: HttpRequest,
    rows: QuerySet,
    verb: str,
    warning: str,
    hidden: Mapping[str, str] | None = None,
    form: forms.Form | None = None,
) -> HttpResponse:
    """A page that names the rows, and sends the same action again once its user agrees."""
    carried = ("action", "select_across", ACTION_CHECKBOX_NAME, SHOWN_AT)
    fields = [(name, value) for name in carried for value in request.POST.getlist(name)]
    count = rows.count()
    context = {
        **page.admin_site.each_context(request),
        "opts": page.opts,
        "title": f"{verb} {count:,} {model_ngettext(page.opts, count)}?",
        "verb": verb,
        "warning": warning,
        "rows": [page.describe(row) for row in rows[:ROWS_SHOWN]],
        "more": max(0, count - ROWS_SHOWN),
        "hidden": [*fields, *(hidden or {}).items()],
        "form": form,
    }
    return TemplateResponse(request, "admin/ssdd/confirmation.html", context)


def log_changes(request: HttpRequest, rows: Sequence[Model], message: str) -> None:
    LogEntry.objects.log_actions(cast(int, request.user.pk), cast(QuerySet, rows), CHANGE, message)
