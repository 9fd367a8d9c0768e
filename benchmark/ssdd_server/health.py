"""/healthz, for monitors."""

from django.conf import settings
from django.db import Error as DatabaseError
from django.db.models import Max
from django.http import HttpRequest, JsonResponse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from .jobs.broker import waiting_wake_ups
from .models import UNFINISHED, Evaluation, ModelRun
from .services import model_status

STUCK_SECONDS = 600


@require_safe
@never_cache
def healthz(request: HttpRequest) -> JsonResponse:
    found = check_health()
    return JsonResponse(found, status=503 if found["status"] == "failing" else 200)


def check_health() -> dict[str, str | int | None]:
    """The site fails when uploads are not being scored. Without its broker it is only slower."""
    broker = "unused"
    if settings.REDIS_URL:
        broker = "down" if waiting_wake_ups() is None else "ok"
    try:
        database, wait = "ok", longest_wait_seconds()
    except DatabaseError:
        database, wait = "down", None
    if wait is None or wait > STUCK_SECONDS:
        status = "failing"
    elif broker == "down":
        status = "degraded"
    else:
        status = "ok"
    return {"status": status, "database": database, "broker": broker, "oldest_queued_seconds": wait}


def longest_wait_seconds() -> int:
    """A re-score queues all its jobs at once, so its wait counts from the last one that finished."""
    waiting = Evaluation.objects.filter(UNFINISHED).order_by("id")
    waiting = waiting.exclude(submission__in=model_status.awaiting_predictions().values("submission"))
    since = []
    if run := ModelRun.objects.filter(UNFINISHED).order_by("id").first():
        # Models may queue for long. What counts is how long no worker has had one.
        last = ModelRun.objects.aggregate(leased=Max("lease_until"), finished=Max("finished_at"))
        since.append(max(filter(None, [run.created_at, *last.values()])))
    if upload := waiting.filter(rescore=None).first():
        ran = ModelRun.objects.filter(submission=upload.submission_id).first()
        since.append((ran and ran.finished_at) or upload.created_at)
    if job := waiting.exclude(rescore=None).first():
        finished = Evaluation.objects.filter(rescore=job.rescore_id)
        since.append(finished.aggregate(last=Max("finished_at"))["last"] or job.created_at)
    return max(0, round((timezone.now() - min(since)).total_seconds())) if since else 0
