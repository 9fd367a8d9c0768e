"""/healthz, for monitors."""

from django.conf import settings
from django.db import Error as DatabaseError
from django.db.models import Max
from django.http import HttpRequest, JsonResponse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from .jobs.broker import waiting_wake_ups
from .models import Evaluation
from .models.evaluations import UNFINISHED

STUCK_SECONDS = 600


@require_safe
@never_cache
def healthz(request: HttpRequest) -> JsonResponse:
    found = examine()
    return JsonResponse(found, status=503 if found["status"] == "failing" else 200)


def examine() -> dict[str, str | int | None]:
    """Failing when uploads are not being scored. Without its broker the site is only slower: degraded."""
    broker = ("down" if waiting_wake_ups() is None else "ok") if settings.REDIS_URL else "unused"
    try:
        database, age = "ok", seconds_waited()
    except DatabaseError:
        database, age = "down", None
    failing = age is None or age > STUCK_SECONDS
    status = "failing" if failing else "degraded" if broker == "down" else "ok"
    return {"status": status, "database": database, "broker": broker, "oldest_queued_seconds": age}


def seconds_waited() -> int:
    """By the oldest upload. A long re-score queues all its jobs at once, so it counts only when it stalls."""
    waiting = Evaluation.objects.filter(UNFINISHED).order_by("id")
    since = [job.created_at for job in waiting.filter(rescore=None)[:1]]
    for job in waiting.exclude(rescore=None)[:1]:
        finished = Evaluation.objects.filter(rescore=job.rescore_id)
        since.append(finished.aggregate(last=Max("finished_at"))["last"] or job.created_at)
    return max(0, round((timezone.now() - min(since)).total_seconds())) if since else 0
