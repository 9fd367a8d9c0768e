from django.db import models

from .jobs import Job
from .submissions import Submission


class ModelRun(Job):
    """The running of an entry's model on the test images. It ends as "scored" once it has predictions."""

    submission = models.OneToOneField(Submission, models.CASCADE, related_name="model_run")
    machine = models.CharField(max_length=255, blank=True)  # its runs share the cores
    images_done = models.PositiveIntegerField(default=0)
    images = models.PositiveIntegerField(default=0)
    server_at_fault = models.BooleanField(default=False)  # so a re-score runs the model again
    # The error in full, where it could carry secret pixels and the owner is told less.
    staff_error = models.TextField(blank=True)

    class Meta:
        indexes = [models.Index(fields=["status", "id"], name="model_queue")]

    def __str__(self) -> str:
        return f"run of the model of {self.submission_id}"
