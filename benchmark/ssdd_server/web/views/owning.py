"""What an owner does with an entry."""

from copy import copy

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import FileResponse, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from ... import policy
from ...errors import Forbidden, Invalid
from ...models import Hold, Submission
from ...services import display, entries
from ..drafts import login_required_with_draft
from ..entries import editable_entry, entry_context, visible_entry
from ..forms import DetailsForm
from ..request_handling import SignedIn, choice, errors_as_pages


@login_required_with_draft
@never_cache  # or Back would show a form that takes the values from before a save for the stored ones
@errors_as_pages
def edit(request: SignedIn, id: str, draft: QueryDict | None) -> HttpResponse:
    entry = editable_entry(request, id)
    if request.method != "POST":
        form = DetailsForm(draft, instance=copy(entry))  # a form writes on its instance
    else:
        with entries.locked(entry) as current:
            form = DetailsForm(request.POST, instance=copy(current))
            if form.is_valid():
                try:
                    entry = entries.update(current, form.changes() | _visibility_change(request))
                except Invalid as error:
                    form.add_error(None, str(error))
        if not form.errors:
            messages.success(request, "The details are saved.")
            if _visibility_change(request):
                _announce_visibility(request, entry)
            return redirect(entry)
    context = entry_context(request, entry) | {"form": form, "draft": draft}
    return render(request, "web/edit_entry.html", context, status=422 if form.errors else 200)


@login_required
@require_POST
@errors_as_pages
def publish(request: SignedIn, id: str) -> HttpResponse:
    entry = entries.update(editable_entry(request, id), _visibility_change(request))
    _announce_visibility(request, entry)
    return redirect(entry)


def _visibility_change(request: SignedIn) -> dict[str, bool]:
    """The change that a Publish or Unpublish button asks for, if one was pressed."""
    return {"public": request.POST["public"] == "yes"} if "public" in request.POST else {}


def _announce_visibility(request: SignedIn, entry: Submission) -> None:
    if not entry.public:
        messages.success(request, "The entry is private.")
    elif entry.hold == Hold.REJECTED:
        messages.warning(request, "The entry stays off the board, because the site’s staff rejected it.")
    elif entry.listed:
        messages.success(request, "The entry is public.")
    else:
        messages.info(request, "The entry will be public once it is scored and not held.")


@login_required
@errors_as_pages
def delete(request: SignedIn, id: str) -> HttpResponse:
    entry = editable_entry(request, id)
    if request.method != "POST":
        if not policy.can_delete(request.user, entry):
            raise Forbidden("The challenge has closed, so its entries can no longer be deleted.")
        return render(request, "web/delete_entry.html", entry_context(request, entry))
    entries.delete(entry)
    messages.success(request, f"“{entry.method}” and its file are deleted.")
    return redirect("my_submissions")


@login_required
@require_safe
@never_cache
@errors_as_pages
def download(request: SignedIn, id: str) -> FileResponse:
    entry = entries.find(policy.downloadable_entries(request.user), id)
    if choice(request, "file", ["predictions", "id_map"]) == "id_map":
        file, name = display.open_upload(request.user, entry, "id_map"), "id-map.json"
    else:
        file, name = display.open_upload(request.user, entry, "file"), entry.file_name
    return FileResponse(file, as_attachment=True, filename=name, content_type="application/octet-stream")


@login_required
@require_POST
@errors_as_pages
def offer_model(request: SignedIn, id: str) -> HttpResponse:
    entry = entries.update(
        editable_entry(request, id), {"model_offered": request.POST.get("offered") == "yes"}
    )
    who = "Anyone who can see the entry" if entry.model_offered else "Only you and the site’s staff"
    messages.success(request, f"{who} can now download the model.")
    return redirect(entry)


@require_safe
@never_cache  # a proxy's copy would outlive the offer
@errors_as_pages
def download_model(request: HttpRequest, id: str) -> FileResponse:
    entry = visible_entry(request, id)
    file = display.open_model(request.user, entry)
    return FileResponse(
        file, as_attachment=True, filename=entry.model_name, content_type="application/octet-stream"
    )
