from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.http import FileResponse, HttpRequest
from ninja import File, Form, Header, Query, Router, Status, UploadedFile

from .. import policy
from ..errors import Invalid, NotFound
from ..models import DETAIL_FIELDS, Evaluation, Hold, Submission
from ..models import Status as JobStatus
from ..services import arrivals, boards, display, entries, methods, model_status, quota
from ..services.submit import submit
from . import schemas
from .auth import caller, token_optional
from .schemas import problems

router = Router(tags=["submissions"])
BINARY = "application/octet-stream"
DOWNLOAD = {"responses": {200: {"description": "As it was uploaded", "content": {BINARY: {}}}}}


@router.post(
    "/submissions", response={202: schemas.EntryWithReport, **problems(400, 401, 403, 408, 413, 422, 429)}
)
def create_submission(
    request: HttpRequest,
    form: Form[schemas.Upload],
    file: File[UploadedFile],
    id_map: UploadedFile | None = File(None),  # noqa: B008
    idempotency_key: str = Header("", alias="Idempotency-Key"),
) -> Status:
    """Upload predictions as your framework wrote them, or an ONNX model. One key makes one submission."""
    # A misspelt `box_format` must not be dropped in silence.
    if unknown := sorted({*request.POST, *request.FILES} - {*schemas.Upload.model_fields, "file", "id_map"}):
        raise Invalid(f"Unknown fields: {', '.join(unknown)}.")
    if len(request.FILES.getlist("file")) > 1:
        raise Invalid("Send one file. A folder of label files goes in a zip.")
    try:
        board = boards.find(boards.visible_boards(caller(request)), form.dataset, form.task)
    except NotFound as error:  # the address is right, and a field is wrong
        raise Invalid(str(error)) from error
    entry = submit(
        caller(request),
        board,
        file,
        form.model_dump(),
        public=form.public,
        offer_model=form.model_offered,
        box_format=form.box_format,
        angle=form.angle,
        threshold=form.threshold,
        id_map=id_map,
        idempotency_key=idempotency_key,
        arrived_at=arrivals.time_of(request),
    )
    return Status(202, describe_fully(request, entry))


@router.get("/submissions", response={200: schemas.Entries, **problems(401, 422)})
def list_my_submissions(request: HttpRequest, paging: Query[schemas.Paging]) -> dict[str, Any]:
    """Newest first."""
    return describe_page(request, policy.editable_entries(caller(request)), paging)


@router.get(
    "/submissions/{id}", auth=token_optional, response={200: schemas.EntryWithReport, **problems(401, 404)}
)
def get_submission(request: HttpRequest, id: str) -> dict[str, Any]:
    """Its status, and its report once scored. A public one needs no token."""
    return describe_fully(request, entries.find(policy.visible_entries(caller(request)), id))


@router.get(
    "/submissions/{id}/runs", auth=token_optional, response={200: schemas.Entries, **problems(401, 404, 422)}
)
def list_runs(request: HttpRequest, id: str, paging: Query[schemas.Paging]) -> dict[str, Any]:
    """The runs of the board's row that it counts in, newest first. An entry in no row stands alone."""
    visible = policy.visible_entries(caller(request))
    return describe_page(request, visible.filter(pk__in=methods.run_ids(entries.find(visible, id))), paging)


@router.get(
    "/submissions/{id}/estimates",
    auth=token_optional,
    response={200: schemas.Estimates, **problems(401, 403, 404, 422)},
)
def get_estimates(request: HttpRequest, id: str, columns: str = "") -> dict[str, Any]:
    """What a paired test needs, for columns such as `all.AP,inshore.AP50`. By default, a table's."""
    entry = entries.find(policy.visible_entries(caller(request)), id)
    found = methods.estimates_of(caller(request), entry, columns.split(",") if columns else [])
    return {
        "id": entry.pk,
        "version": methods.scored(entry).version.content_hash,
        "estimates": {name: estimate.to_dict() for name, estimate in found.items()},
    }


@router.get(
    "/submissions/{id}/file", response={200: None, **problems(401, 403, 404, 422)}, openapi_extra=DOWNLOAD
)
def download_file(request: HttpRequest, id: str) -> FileResponse:
    """The prediction file of one of yours."""
    entry = entries.find(policy.downloadable_entries(caller(request)), id)
    file = display.open_upload(caller(request), entry, "file")
    return FileResponse(file, as_attachment=True, filename=entry.file_name, content_type=BINARY)


@router.get(
    "/submissions/{id}/id-map", response={200: None, **problems(401, 404, 422)}, openapi_extra=DOWNLOAD
)
def download_id_map(request: HttpRequest, id: str) -> FileResponse:
    """The id map of one of yours, if it was sent with one."""
    entry = entries.find(policy.downloadable_entries(caller(request)), id)
    file = display.open_upload(caller(request), entry, "id_map")
    return FileResponse(file, as_attachment=True, filename="id-map.json", content_type=BINARY)


@router.get(
    "/submissions/{id}/model",
    auth=token_optional,
    response={200: None, **problems(401, 404, 422)},
    openapi_extra=DOWNLOAD,
)
def download_model(request: HttpRequest, id: str) -> FileResponse:
    """The model of one of yours, or one that its owner offers."""
    entry = entries.find(policy.visible_entries(caller(request)), id)
    file = display.open_model(caller(request), entry)
    return FileResponse(file, as_attachment=True, filename=entry.model_name, content_type=BINARY)


@router.patch("/submissions/{id}", response={200: schemas.EntryWithReport, **problems(400, 401, 404, 422)})
def change_submission(request: HttpRequest, id: str, changes: schemas.Changes) -> dict[str, Any]:
    """Edit the details of one of yours, or publish or unpublish it."""
    entry = entries.find(policy.editable_entries(caller(request)), id)
    return describe_fully(request, entries.update(entry, changes.model_dump(exclude_unset=True)))


@router.delete("/submissions/{id}", response={204: None, **problems(401, 403, 404, 422)})
def delete_submission(request: HttpRequest, id: str) -> Status:
    """Delete one of yours, with its file. This gives no quota back."""
    entries.delete(entries.find(policy.editable_entries(caller(request)), id))
    return Status(204, None)


@router.get("/me", tags=["account"], response={200: schemas.Account, **problems(401)})
def who_am_i(request: HttpRequest) -> dict[str, Any]:
    user = caller(request)
    return {
        "username": user.username,
        "quota": settings.SSDD_DAILY_QUOTA,
        "quota_remaining": quota.remaining(user),
        "model_quota": settings.SSDD_MODEL_QUOTA,
        "model_quota_remaining": quota.models_remaining(user),
        "why_no_models": model_status.why_no_models(),
    }


def describe_page(
    request: HttpRequest, listed: QuerySet[Submission], paging: schemas.Paging
) -> dict[str, Any]:
    page, page_size = paging.page, paging.page_size
    newest_first = listed.select_related(*entries.RELATED).order_by("-created_at")
    shown = list(newest_first[(page - 1) * page_size : page * page_size])
    failed_rescores = entries.failed_rescores(shown)
    described = [describe(request, entry, failed_rescores.get(entry.pk)) for entry in shown]
    return {"submissions": described, "total": listed.count(), "page": page, "page_size": page_size}


def describe(request: HttpRequest, entry: Submission, failed_rescore: Evaluation | None) -> dict[str, Any]:
    user, evaluation = caller(request), entry.evaluation
    metric, value = entry.board.ranking_metric.key, evaluation.ranking_value if evaluation else None
    is_kept_off = entry.hold in (Hold.HELD, Hold.REJECTED)
    upload = {"file_name": entry.file_name, "has_id_map": bool(entry.id_map), "reading": entry.reading}
    model = {"name": entry.model_name, "size": entry.model_size, "sha256": entry.model_sha256}
    rescore_error = None
    if failed_rescore and policy.can_see_rescore_error(user, entry):
        rescore_error = describe_failed_rescore(entry, failed_rescore)
    return {
        "id": entry.id,
        "status": entry.status,
        "url": request.build_absolute_uri(entry.get_absolute_url()),
        "dataset": entry.board.dataset.name,
        "task": entry.board.task,
        "method": entry.method,
        "owner": entry.owner.username,
        "team": entry.team and entry.team.name,
        "created_at": entry.created_at,
        "public": entry.public,
        "reference": entry.reference,
        "ranking_metric": metric,
        "ranking_value": value,
        "AP": value if metric == "AP" else None,
        "error": evaluation.error if evaluation and evaluation.status == JobStatus.FAILED else None,
        "rescore_error": rescore_error,
        "hold": entry.hold,
        "hold_reason": describe_hold(user, entry) if is_kept_off else None,
        "review_note": (entry.review_note or None) if policy.can_see_review_note(user, entry) else None,
        "details": {name: getattr(entry, name) for name in DETAIL_FIELDS},
        "verified": entry.verified,
        "cost": entry.cost,
        "progress": model_status.progress(entry),
        "model": model if policy.can_download_model(user, entry) else None,
        "model_offered": entry.model_offered,
        **(upload if policy.can_download(user, entry) else dict.fromkeys(upload)),
    }


def describe_hold(user: policy.Visitor, entry: Submission) -> str:
    note = entry.review_note if policy.can_see_review_note(user, entry) else ""
    return f"{display.hold_reason(user, entry)} {note}".strip() or "The staff rejected this entry."


def describe_failed_rescore(entry: Submission, failed: Evaluation) -> str:
    sentences = f"Scoring it again on v{failed.version.number} failed. {failed.error}"
    if entry.evaluation and entry.status == JobStatus.SCORED:
        sentences += f" The scores are from v{entry.evaluation.version.number}."
    return sentences


def describe_fully(request: HttpRequest, entry: Submission) -> dict[str, Any]:
    evaluation, report = entry.evaluation, None
    if evaluation and evaluation.status == JobStatus.SCORED:
        report = display.scores(caller(request), entry.board, evaluation)
    return describe(request, entry, entries.failed_rescore(entry)) | {"report": report}
