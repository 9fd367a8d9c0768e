"""The upload form, and the sample files that it offers."""

from collections import defaultdict
from collections.abc import Iterable
from io import BytesIO
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_safe

from ssdd_eval import SSDDError
from ssdd_eval.reading.limits import MAX_BYTES
from ssdd_eval.tasks import Task

from ... import policy
from ...errors import http_status
from ...middleware import with_retry_after
from ...models import Board, Challenge, Submission
from ...services import admission, arrivals, boards, display, quota, team_quota, teams
from ...services.submit import MAX_BODY_BYTES, fingerprint, submit
from ..boards import board_per_dataset, task_of, tasks_in_words
from ..drafts import login_required_with_draft
from ..forms import READING_FIELDS, SubmitForm
from ..request_handling import SignedIn, errors_as_pages

ALREADY_ARRIVED = (
    "This file had already arrived from that page, so it was not counted again. This is its entry, "
    "with the details and the privacy that were sent first. You can change them here."
)


@login_required_with_draft
def submit_form(request: SignedIn, draft: QueryDict | None) -> HttpResponse:
    open_boards = [one for one in boards.visible_boards(request.user) if policy.can_submit(request.user, one)]
    offered = boards.of_dataset(open_boards, request.GET.get("dataset"))
    if not offered:
        return redirect("home")
    refusal, status = None, 200
    if draft:
        form = SubmitForm(offered, draft)
        form.errors.pop("file", None)  # a draft holds no files
    elif request.method != "POST":
        form = SubmitForm(offered, initial={"task": request.GET.get("task", offered[0].task)})
    elif (form := SubmitForm(offered, request.POST, request.FILES)).is_valid():
        try:
            return redirect(_submit(request, boards.find(offered, None, form.cleaned_data["task"]), form))
        except SSDDError as error:
            refusal, status = error, http_status(error)
    else:
        status = 422
    context = {
        "section": "submit",
        "dataset": offered[0].dataset,
        "synthetic": offered[0].dataset.synthetic,
        "datasets": board_per_dataset(open_boards),
        "form": form,
        "refusal": refusal and form.with_own_labels(refusal),
        "draft": draft,
        "had_id_map": "id_map" in request.FILES,
        "uploads": _what_to_upload(form.tasks.values()),
        **_admission(request, offered[0].dataset.challenge),
        **_models(request, form),
        "max_bytes": MAX_BYTES,
        "max_total_bytes": MAX_BODY_BYTES - 2**20,  # the rest of the form needs room too
    }
    page = render(request, "web/submit.html", context, status=status)
    return with_retry_after(page, refusal) if refusal else page


@require_safe
@errors_as_pages
def sample(request: HttpRequest, dataset: str, task: str, suffix: str) -> FileResponse:
    board = boards.find(boards.visible_boards(request.user), dataset, task)
    if suffix != task_of(board).file_suffix:
        raise Http404
    contents = display.sample(board)
    return FileResponse(BytesIO(contents), as_attachment=True, filename=f"sample-{dataset}-{task}.{suffix}")


def _admission(request: SignedIn, challenge: Challenge | None) -> dict[str, Any]:
    """The quota, and for a challenge the reason why an upload would be turned away now."""
    if challenge is None:
        return {"quota_left": quota.remaining(request.user), "quota": settings.SSDD_DAILY_QUOTA}
    team, phase = teams.team_of(request.user, challenge), challenge.open_phase
    return {
        "challenge": challenge,
        "team": team,
        "why_not": admission.why_not(request.user, challenge),
        "quota_left": team and team_quota.remaining(team),
        "quota": team and phase and phase.daily_quota,
    }


def _models(request: SignedIn, form: SubmitForm) -> dict[str, Any]:
    if form.why_no_models:
        return {"why_not": form.why_no_models} if form.takes_only_models else {}
    return {
        "models_left": quota.models_remaining(request.user),
        "model_quota": settings.SSDD_MODEL_QUOTA,
        "max_model_bytes": settings.SSDD_MODEL_MB * 2**20,
        "model_memory_bytes": settings.SSDD_MODEL_MEMORY_MB * 2**20,
        "model_minutes": settings.SSDD_MODEL_SECONDS / 60,
    }


def _what_to_upload(tasks: Iterable[Task]) -> list[tuple[str, list[tuple[str, str]]]]:
    """Each tool and its file, once, under the names of the tasks that take it."""
    taken_by = defaultdict(list)
    for task in tasks:
        for tool_and_file in task.uploads.items():
            taken_by[tool_and_file].append(task)
    groups = defaultdict(list)
    for tool_and_file, takers in taken_by.items():
        groups[tasks_in_words(takers)].append(tool_and_file)
    return list(groups.items())


def _submit(request: SignedIn, board: Board, form: SubmitForm) -> Submission:
    data, sent_at = form.cleaned_data, timezone.now()
    options = {name: data[name] for name in ("public", *READING_FIELDS)}
    options |= {
        "idempotency_key": _idempotency_key(request, board, data),
        "arrived_at": arrivals.time_of(request),
    }
    entry = submit(request.user, board, data["file"], form.details(), **options)
    # A challenge dates an entry by its arrival, so only its first job tells when it was saved.
    if entry.evaluations.filter(created_at__lt=sent_at).exists():
        messages.warning(request, ALREADY_ARRIVED)
    return entry


def _idempotency_key(request: SignedIn, board: Board, data: dict[str, Any]) -> str:
    """One file from one page is one entry, even if its details were corrected after a lost answer."""
    if not (page := request.POST.get("csrfmiddlewaretoken")):
        return ""
    options = [page, board.pk, data["box_format"], data["angle"], data["threshold"]]
    return f"form {fingerprint(options, data['file'], data['id_map'])}"
