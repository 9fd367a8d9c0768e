from django.db import models
from django.db.models import Q


class Status(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    SCORED = "scored"
    FAILED = "failed"


UNFINISHED = Q(status__in=[Status.QUEUED, Status.RUNNING])


class Job(models.Model):
    """Work for a worker. Each kind of job has a table of its own, and that table is its queue."""

    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    attempts = models.PositiveSmallIntegerField(default=0)
    lease_until = models.DateTimeField(null=True, blank=True)  # no worker may take the job before then
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True, blank=True)
    error = models.TextField(blank=True)  # why it failed, or why it waits for another attempt

    class Meta:
        abstract = True
