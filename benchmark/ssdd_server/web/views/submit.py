from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.utils import timezone

from ssdd_eval import MAX_BYTES, SSDDError

from ...errors import http_status
from ...middleware import with_retry_after
from ...models import Board
from ...services import quota
from ...services.submit import fingerprint, submit
from ...serving.bodies import MAX_BODY_BYTES
from ..drafts import login_required_with_draft
from ..forms import READING_FIELDS, SubmitForm
from .lookups import SignedIn, all_boards, board_per_dataset, boards_of, pick_board

ALREADY_ARRIVED = (
    "This file had already arrived from that page, so it was not counted again. This is its entry, "
    "with the details and the privacy that were sent first. You can change them here."
)


@login_required_with_draft
def submit_form(request: SignedIn, draft: QueryDict | None) -> HttpResponse:
    everything = all_boards()
    boards = boards_of(everything, request.GET.get("dataset"))
    if not boards:
        return redirect("home")
    refusal, status = None, 200
    if draft:
        form = SubmitForm(boards, draft)
        form.errors.pop("file", None)  # a draft holds no files
    elif request.method != "POST":
        form = SubmitForm(boards, initial={"task": request.GET.get("task", boards[0].task)})
    elif (form := SubmitForm(boards, request.POST, request.FILES)).is_valid():
        data = form.cleaned_data
        board = pick_board(boards, boards[0].dataset.name, data["task"])
        options = {name: data[name] for name in ("public", *READING_FIELDS)}
        try:
            key, sent_at = page_key(request, board, data), timezone.now()
            entry = submit(request.user, board, data["file"], form.details(), idempotency_key=key, **options)
            if entry.created_at < sent_at:
                messages.warning(request, ALREADY_ARRIVED)
            return redirect(entry)
        except SSDDError as error:
            refusal, status = error, http_status(error)
    else:
        status = 422
    context = {
        "section": "submit",
        "synthetic": boards[0].dataset.synthetic,
        "form": form,
        "refusal": refusal and form.in_its_words(refusal),
        "draft": draft,
        "had_id_map": "id_map" in request.FILES,
        "boards": boards,
        "datasets": board_per_dataset(everything),
        "quota_left": quota.remaining(request.user),
        "quota": settings.SSDD_DAILY_QUOTA,
        "max_bytes": MAX_BYTES,
        "max_total_bytes": MAX_BODY_BYTES - 2**20,  # the rest of the form needs room too
    }
    page = render(request, "web/submit.html", context, status=status)
    return with_retry_after(page, refusal) if refusal else page


def page_key(request: SignedIn, board: Board, data: dict[str, Any]) -> str:
    """One file from one page is one entry, even if its details were corrected after a lost answer."""
    if not (page := request.POST.get("csrfmiddlewaretoken")):
        return ""
    options = [page, board.pk, data["box_format"], data["angle"]]
    return f"form {fingerprint(options, data['file'], data['id_map'])}"
