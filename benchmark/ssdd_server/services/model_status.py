"""What pages and the API say about models: whether the site takes them, and how far a run has come."""

from dataclasses import dataclass
from typing import Literal

from django.conf import settings
from django.db.models import QuerySet

from ..models import UNFINISHED, Board, ModelRun, Status, Submission
from ..sandbox.process import why_unavailable
from .downloads import image_holder


@dataclass(frozen=True)
class Progress:
    stage: Literal["waiting", "running", "scoring"]
    ahead: int  # the models that wait before it
    done: int  # images
    total: int


def why_no_models(board: Board | None = None) -> str | None:
    """Why this site, or this board, takes no models."""
    if settings.SSDD_MODEL_QUOTA <= 0:
        return "This site takes no models, because its operator has turned them off."
    if reason := why_unavailable():
        return f"This site takes no models, because it cannot run them safely. {reason}"
    if board and not image_holder(board.dataset).images.exists():
        return f"This site has the labels of {board.dataset} but not its images, so it cannot run a model."
    return None


def progress(entry: Submission) -> Progress | None:
    """None unless the entry waits for its model's score."""
    if not entry.model or entry.status not in (Status.QUEUED, Status.RUNNING):
        return None
    run = ModelRun.objects.filter(submission=entry).first()
    if run is None or run.status == Status.FAILED:
        return None
    if run.status == Status.QUEUED:
        ahead = ModelRun.objects.filter(status=Status.QUEUED, submission__reference=False, id__lt=run.pk)
        return Progress("waiting", ahead.count(), 0, run.images)
    stage: Literal["running", "scoring"] = "running" if run.status == Status.RUNNING else "scoring"
    return Progress(stage, 0, run.images_done, run.images)


def awaiting_predictions() -> QuerySet[ModelRun]:
    """Their entries cannot be scored yet."""
    return ModelRun.objects.filter(UNFINISHED, submission__file="")
