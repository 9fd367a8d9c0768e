"""What staff can do to a whole dataset or challenge. Each tool has a page, reached from the row's own."""

from collections.abc import Callable, Mapping
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.admin.utils import unquote
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse

from .. import policy
from ..errors import Invalid
from ..locks import set_up_lock
from ..models import Dataset, Submission
from ..services import exposure, loading, removal
from .base import ReadOnlyAdmin, link_to_list

Rule = Callable[[policy.Visitor, Dataset], bool]


class NameForm(forms.Form):
    name = forms.CharField(widget=forms.TextInput({"autocomplete": "off", "autocapitalize": "none"}))

    def __init__(self, request: HttpRequest, name: str) -> None:
        super().__init__(request.POST if request.method == "POST" else None)
        self.expected = name
        self.fields["name"].label = f"To confirm, type “{name}”"

    def clean_name(self) -> str:
        if self.cleaned_data["name"] != self.expected:
            raise forms.ValidationError("That is another name, so nothing was done.")
        return self.expected


class ToolsAdmin(ReadOnlyAdmin):
    """The tools take the set-up lock, so they run outside the transaction of the admin's other pages."""

    change_form_template = "admin/ssdd/tools.html"
    tools: Mapping[str, tuple[str, Rule]] = {
        "publish": ("Publish the labels", policy.can_publish_labels),
        "remove": ("Remove", policy.can_remove),
    }

    def dataset_of(self, row: Any) -> Dataset:
        return row

    def tasks(self, row: Any) -> str:
        return ", ".join(board.task for board in self.dataset_of(row).boards.all())

    def labels(self, row: Any) -> str:
        return "Public" if self.dataset_of(row).public_labels else "Hidden"

    def entries(self, row: Any) -> str:
        dataset = self.dataset_of(row)
        count = Submission.objects.filter(board__dataset=dataset).count()
        return link_to_list("submission", f"{count:,}", board__dataset__id__exact=dataset.pk)

    def offers(self, tool: str, row: Any) -> bool:
        return tool != "publish" or not self.dataset_of(row).public_labels

    def route(self, view: str) -> str:
        return f"{self.opts.app_label}_{self.opts.model_name}_{view}"

    def address(self, view: str, *args: object) -> str:
        return reverse(f"admin:{self.route(view)}", args=args)

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.tool_view)
        own = [
            path(f"<object_id>/{tool}/", view, {"tool": tool}, name=self.route(tool)) for tool in self.tools
        ]
        return own + super().get_urls()

    def render_change_form(
        self, request: HttpRequest, context: dict, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        row = context["original"]
        context["tools"] = [
            (title, self.address(tool, row.pk))
            for tool, (title, is_allowed) in self.tools.items()
            if is_allowed(request.user, self.dataset_of(row)) and self.offers(tool, row)
        ]
        return super().render_change_form(request, context, *args, **kwargs)

    def tool_view(self, request: HttpRequest, object_id: str, tool: str) -> HttpResponseBase:
        row = self.get_object(request, unquote(object_id))
        if row is None:
            self.message_user(request, "It has been removed.", messages.WARNING)
            return redirect(self.address("changelist"))
        _, is_allowed = self.tools[tool]
        if not is_allowed(request.user, self.dataset_of(row)):
            raise PermissionDenied
        try:
            return getattr(self, tool)(request, row)
        except Invalid as error:
            self.message_user(request, str(error), messages.ERROR)
            return redirect(self.address("changelist"))

    def lock(self, row: Any) -> None:
        """Each tool's service does that."""

    def ask(
        self, request: HttpRequest, form: NameForm, verb: str, warning: str, lines: list[str]
    ) -> HttpResponse:
        context = {
            **self.admin_site.each_context(request),
            "opts": self.opts,
            "title": f"{verb} {form.expected}?",
            "verb": verb.split()[0],
            "warning": warning,
            "rows": lines,
            "form": form,
        }
        return TemplateResponse(request, "admin/ssdd/confirmation.html", context)

    def publish(self, request: HttpRequest, row: Any) -> HttpResponse:
        if not (form := NameForm(request, row.name)).is_valid():
            lines = [
                "Everyone will see the test labels, and the test images unless they are secret.",
                "Unless the images are secret, entrants will see their curves and their errors.",
                "From then on, a file can be copied from the labels.",
                *exposure.publishing_warnings(self.dataset_of(row)),
            ]
            return self.ask(request, form, "Publish the labels of", "This cannot be undone.", lines)
        with set_up_lock():
            loading.publish_labels(self.dataset_of(row))
        self.log_change(request, row, "Published the labels.")
        self.message_user(request, f"The labels of {row} are public.")
        return redirect(self.address("change", row.pk))

    def remove(self, request: HttpRequest, row: Any) -> HttpResponse:
        if not (form := NameForm(request, row.name)).is_valid():
            lines = [f"{what}: {count:,}" for what, count in removal.what_goes(row).items()]
            warning = "All this goes with it, and only a backup can bring it back. Users keep their accounts."
            return self.ask(request, form, "Remove", warning, lines)
        self.message_user(request, removal.remove(row))
        self.log_deletions(request, [row])  # type: ignore[arg-type]
        return redirect(self.address("changelist"))
