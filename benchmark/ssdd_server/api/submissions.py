from typing import Any

from django.db.models import QuerySet
from django.http import Http404, HttpRequest
from ninja import File, Form, Header, Query, Router, Status, UploadedFile

from ..errors import Invalid
from ..models import DETAIL_FIELDS, Hold, Submission
from ..models import Status as JobStatus
from ..services import datasets, entries
from ..services.submit import submit
from . import schemas
from .auth import caller, token_optional
from .schemas import problems

router = Router(tags=["submissions"])
RELATED = ("board__dataset", "owner", "evaluation")


@router.post(
    "/submissions", response={202: schemas.EntryWithReport, **problems(400, 401, 408, 413, 422, 429)}
)
def create_submission(
    request: HttpRequest,
    form: Form[schemas.Upload],
    file: File[UploadedFile],
    id_map: UploadedFile | None = File(None),  # noqa: B008
    idempotency_key: str = Header("", alias="Idempotency-Key"),
) -> Status:
    """Upload a prediction file as your framework wrote it. The same key again gives the same submission."""
    # A misspelt `box_format` must not be dropped in silence.
    if unknown := sorted({*request.POST, *request.FILES} - {*schemas.Upload.model_fields, "file", "id_map"}):
        raise Invalid(f"Unknown fields: {', '.join(unknown)}.")
    if len(request.FILES.getlist("file")) > 1:
        raise Invalid("Send one file. A folder of label files goes in a zip.")
    submission = submit(
        caller(request),
        datasets.find_board(form.dataset, form.task),
        file,
        form.model_dump(),
        public=form.public,
        box_format=form.box_format,
        angle=form.angle,
        id_map=id_map,
        idempotency_key=idempotency_key,
    )
    return Status(202, describe_fully(request, submission))


@router.get("/submissions", response={200: schemas.Entries, **problems(401, 422)})
def list_my_submissions(request: HttpRequest, paging: Query[schemas.Paging]) -> dict[str, Any]:
    """Newest first."""
    page, page_size = paging.page, paging.page_size
    mine = caller(request).submissions.select_related(*RELATED).order_by("-created_at")
    shown = [describe(request, one) for one in mine[(page - 1) * page_size : page * page_size]]
    return {"submissions": shown, "total": mine.count(), "page": page, "page_size": page_size}


@router.get(
    "/submissions/{id}", auth=token_optional, response={200: schemas.EntryWithReport, **problems(401, 404)}
)
def get_submission(request: HttpRequest, id: str) -> dict[str, Any]:
    """Its status, and its report once scored. A public one needs no token."""
    return describe_fully(request, find(Submission.objects.visible_to(caller(request)), id))


@router.patch("/submissions/{id}", response={200: schemas.EntryWithReport, **problems(400, 401, 404, 422)})
def change_submission(request: HttpRequest, id: str, changes: schemas.Changes) -> dict[str, Any]:
    """Edit the details of one of yours, or publish or unpublish it."""
    submission = find(caller(request).submissions.all(), id)
    return describe_fully(request, entries.update(submission, changes.model_dump(exclude_unset=True)))


@router.delete("/submissions/{id}", response={204: None, **problems(401, 404, 422)})
def delete_submission(request: HttpRequest, id: str) -> Status:
    """Delete one of yours, with its file. This gives no quota back."""
    entries.delete(find(caller(request).submissions.all(), id))
    return Status(204, None)


def find(submissions: QuerySet[Submission], id: str) -> Submission:
    found = submissions.select_related(*RELATED).filter(pk=id).first() if id.isalnum() else None
    if found is None:
        raise Http404("There is no such submission, or it is not yours.")
    return found


def describe(request: HttpRequest, submission: Submission) -> dict[str, Any]:
    evaluation = submission.evaluation
    kept_off = submission.hold in (Hold.HELD, Hold.REJECTED)
    user = caller(request)
    may_read_note = user.is_staff or user.pk == submission.owner_id
    return {
        **{
            name: getattr(submission, name)
            for name in ("id", "status", "method", "created_at", "public", "reference")
        },
        "url": request.build_absolute_uri(submission.get_absolute_url()),
        "dataset": submission.board.dataset.name,
        "task": submission.board.task,
        "owner": submission.owner.username,
        "AP": evaluation and evaluation.AP,
        "error": evaluation.error if evaluation and evaluation.status == JobStatus.FAILED else None,
        "hold": submission.hold,
        "hold_reason": f"{submission.hold_reason} {submission.review_note}".strip() if kept_off else None,
        "review_note": (submission.review_note or None) if may_read_note else None,
        "details": {name: getattr(submission, name) for name in DETAIL_FIELDS},
    }


def describe_fully(request: HttpRequest, submission: Submission) -> dict[str, Any]:
    evaluation = submission.evaluation
    report = evaluation.result.report if evaluation and evaluation.status == JobStatus.SCORED else None
    return describe(request, submission) | {"report": report}
