"""What an owner does with an entry."""

from copy import copy

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import FileResponse, Http404, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from ...errors import Invalid
from ...models import Hold, Submission
from ...services import entries, files
from ..drafts import login_required_with_draft
from ..forms import DetailsForm
from .lookups import SignedIn, choice, explained, own_entry, visible_entry
from .result import about


@login_required_with_draft
@never_cache  # or Back would show a form that takes the values from before a save for the stored ones
@explained
def edit(request: SignedIn, id: str, draft: QueryDict | None) -> HttpResponse:
    entry = own_entry(request, id)
    if request.method != "POST":
        form = DetailsForm(draft, instance=copy(entry))  # a form writes on its instance
    else:
        with entries.changing(entry) as current:
            form = DetailsForm(request.POST, instance=copy(current))
            if form.is_valid():
                try:
                    entry = entries.update(current, form.changes() | visibility(request))
                except Invalid as error:
                    form.add_error(None, str(error))
        if not form.errors:
            messages.success(request, "The details are saved.")
            if visibility(request):
                tell_visibility(request, entry)
            return redirect(entry)
    context = about(request, entry) | {"form": form, "draft": draft}
    return render(request, "web/edit_entry.html", context, status=422 if form.errors else 200)


@login_required
@require_POST
@explained
def publish(request: SignedIn, id: str) -> HttpResponse:
    entry = entries.update(own_entry(request, id), visibility(request))
    tell_visibility(request, entry)
    return redirect(entry)


def visibility(request: SignedIn) -> dict[str, bool]:
    """The change that a Publish or Unpublish button asks for, if one was pressed."""
    return {"public": request.POST["public"] == "yes"} if "public" in request.POST else {}


def tell_visibility(request: SignedIn, entry: Submission) -> None:
    if not entry.public:
        messages.success(request, "The entry is private.")
    elif entry.hold == Hold.REJECTED:
        messages.warning(request, "The entry stays off the board, because the site’s staff rejected it.")
    elif entry.listed:
        messages.success(request, "The entry is public.")
    else:
        messages.info(request, "The entry will be public once it is scored and not held.")


@login_required
@explained
def delete(request: SignedIn, id: str) -> HttpResponse:
    entry = own_entry(request, id)
    if request.method != "POST":
        return render(request, "web/delete_entry.html", about(request, entry))
    entries.delete(entry)
    messages.success(request, f"“{entry.method}” and its file are deleted.")
    return redirect("my_submissions")


@login_required
@require_safe
@never_cache
@explained
def download(request: SignedIn, id: str) -> FileResponse:
    """Publishing an entry does not publish its file. Staff need it to review a held entry."""
    entry = visible_entry(request, id) if request.user.is_staff else own_entry(request, id)
    stored = {"predictions": (entry.file, entry.file_name), "id_map": (entry.id_map, "id-map.json")}
    file, name = stored[choice(request, "file", stored)]
    if not file:
        raise Http404
    return FileResponse(
        files.open_stored(str(file)),
        as_attachment=True,
        filename=name,
        content_type="application/octet-stream",
    )
