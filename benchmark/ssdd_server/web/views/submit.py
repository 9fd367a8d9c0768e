from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect, render

from ssdd_eval import MAX_BYTES, SSDDError

from ...errors import http_status
from ...services import quota
from ...services.submit import submit
from ..forms import READING_FIELDS, SubmitForm
from .lookups import SignedIn, all_boards, board_per_dataset, boards_of, pick_board, with_retry_after


@login_required
def submit_form(request: SignedIn) -> HttpResponse:
    everything = all_boards()
    boards = boards_of(everything, request.GET.get("dataset"))
    if not boards:
        return redirect("home")
    refusal, status = None, 200
    if request.method != "POST":
        form = SubmitForm(boards, initial={"task": request.GET.get("task", boards[0].task)})
    elif (form := SubmitForm(boards, request.POST, request.FILES)).is_valid():
        data = form.cleaned_data
        board = pick_board(boards, boards[0].dataset.name, data["task"])
        options = {name: data[name] for name in ("public", *READING_FIELDS)}
        try:
            return redirect(submit(request.user, board, data["file"], form.details(), **options))
        except SSDDError as error:
            refusal, status = error, http_status(error)
    else:
        status = 422
    context = {
        "section": "submit",
        "synthetic": boards[0].dataset.synthetic,
        "form": form,
        "refusal": refusal,
        "boards": boards,
        "datasets": board_per_dataset(everything),
        "quota_left": quota.remaining(request.user),
        "quota": settings.SSDD_DAILY_QUOTA,
        "max_bytes": MAX_BYTES,
    }
    page = render(request, "web/submit.html", context, status=status)
    return with_retry_after(page, refusal) if refusal else page
