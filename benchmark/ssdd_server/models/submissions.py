import secrets

from django.contrib.auth.models import User
from django.core.validators import MaxValueValidator, MinValueValidator, URLValidator
from django.db import models
from django.db.models import Q
from django.utils import timezone

from .challenges import Team
from .datasets import Board
from .evaluations import Evaluation
from .jobs import Status

# What the owner says about an entry, and may edit.
DETAIL_FIELDS = (
    "method", "authors", "affiliation", "description", "paper_url", "code_url", "backbone", "input_size",
    "parameters", "gflops", "fps", "hardware", "pretrained", "extra_data", "tta",
)  # fmt: skip


class Hold(models.TextChoices):
    NONE = "none"
    HELD = "held"
    RELEASED = "released"
    REJECTED = "rejected"


def new_id() -> str:
    """Random, so that ids say nothing of how many private entries there are."""
    return "".join(secrets.choice("23456789abcdefghjkmnpqrstuvwxyz") for _ in range(12))


def result_url(entry_id: str) -> str:
    return f"/submissions/{entry_id}/"


# The entries that count on a board. They must be scored, because scoring decides whether one is held.
LISTED = Q(public=True, hold__in=[Hold.NONE, Hold.RELEASED], evaluation__status=Status.SCORED)


class SubmissionQuerySet(models.QuerySet["Submission"]):
    def listed(self) -> SubmissionQuerySet:
        return self.filter(LISTED)

    def scorable(self) -> SubmissionQuerySet:
        """A model that failed by its own fault leaves nothing to score."""
        return self.exclude(file="", model="")


class Submission(models.Model):
    """An entry: one uploaded file with its details."""

    id = models.CharField(primary_key=True, max_length=12, default=new_id, editable=False)
    owner = models.ForeignKey(User, models.CASCADE, related_name="submissions")
    board = models.ForeignKey(Board, models.PROTECT, related_name="submissions")
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    # When it was last edited or reviewed: staff may not act on an entry from a page that is older.
    changed_at = models.DateTimeField(default=timezone.now, editable=False)
    public = models.BooleanField(default=False)
    reference = models.BooleanField(default=False)
    idempotency_key = models.CharField(max_length=200, blank=True)
    fingerprint = models.CharField(max_length=64, blank=True)  # of what was sent under that key
    # The evaluation to show. A re-score replaces it only with a finished one.
    evaluation = models.OneToOneField(Evaluation, models.SET_NULL, null=True, blank=True, related_name="+")

    # In a challenge, the site sets `public`: it is true of the one entry that is the team's row.
    team = models.ForeignKey(Team, models.SET_NULL, null=True, editable=False, related_name="entries")
    picked = models.BooleanField(default=False, editable=False)  # by its team, as a final entry
    # An entry on a final board is made at the close from this one, and shares its stored files.
    source = models.OneToOneField("self", models.CASCADE, null=True, editable=False, related_name="final")

    method = models.CharField(max_length=100)
    authors = models.CharField(max_length=300, blank=True)
    affiliation = models.CharField(max_length=200, blank=True)
    description = models.TextField(max_length=2000, blank=True)
    paper_url = models.URLField(
        "paper link", max_length=500, blank=True, validators=[URLValidator(["http", "https"])]
    )
    code_url = models.URLField(
        "code link", max_length=500, blank=True, validators=[URLValidator(["http", "https"])]
    )
    backbone = models.CharField(max_length=100, blank=True)
    input_size = models.CharField(max_length=50, blank=True)
    parameters = models.FloatField(
        "parameters (millions)",
        null=True,
        blank=True,
        validators=[MinValueValidator(0), MaxValueValidator(1e6)],
    )
    gflops = models.FloatField(
        "GFLOPs", null=True, blank=True, validators=[MinValueValidator(0), MaxValueValidator(1e6)]
    )
    fps = models.FloatField(
        "FPS", null=True, blank=True, validators=[MinValueValidator(0), MaxValueValidator(1e6)]
    )
    hardware = models.CharField(max_length=100, blank=True)
    # Null means that the owner did not say.
    pretrained = models.BooleanField(null=True, blank=True)
    extra_data = models.BooleanField(null=True, blank=True)
    tta = models.BooleanField("test-time augmentation", null=True, blank=True)

    # The predictions. An entry with a model has none until the site has run it.
    file = models.FileField(max_length=255)
    file_name = models.CharField(max_length=255)
    file_size = models.PositiveBigIntegerField()
    id_map = models.FileField(max_length=255, blank=True)
    reading = models.JSONField()
    # Its file takes long to read, so a separate worker scores it.
    costly = models.BooleanField(default=False)

    model = models.FileField(max_length=255, blank=True, editable=False)
    model_name = models.CharField(max_length=255, blank=True, editable=False)
    model_size = models.PositiveBigIntegerField(default=0, editable=False)
    model_sha256 = models.CharField(max_length=64, blank=True, editable=False)
    model_offered = models.BooleanField("offer the model for download", default=False)
    run_as = models.CharField(max_length=300, blank=True, editable=False)  # its kind and its input's size
    # What the site measured as it ran the model: parameters (millions), gflops and milliseconds.
    cost = models.JSONField(null=True, editable=False)

    hold = models.CharField(max_length=10, choices=Hold, default=Hold.NONE)
    hold_reason = models.TextField(blank=True)  # the evaluator's
    review_note = models.TextField(blank=True)  # the staff's, shown to the owner

    objects = SubmissionQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["owner", "board", "method"]),
            models.Index(fields=["created_at", "id"], name="newest_entries"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["owner", "idempotency_key"],
                condition=~Q(idempotency_key=""),
                name="one_submission_a_key",
            )
        ]

    def __str__(self) -> str:
        return f"{self.method} ({self.id})"

    def get_absolute_url(self) -> str:
        return result_url(self.id)

    @property
    def status(self) -> str:
        status = self.evaluation.status if self.evaluation else Status.QUEUED
        if status == Status.QUEUED and self.model and hasattr(self, "model_run"):
            return Status.QUEUED if self.model_run.status == Status.QUEUED else Status.RUNNING
        return status

    @property
    def verified(self) -> bool:
        """The site ran its model and got these predictions, and no check keeps it off the board."""
        is_clear = self.hold in (Hold.NONE, Hold.RELEASED)
        return self.cost is not None and self.status == Status.SCORED and is_clear

    @property
    def listed(self) -> bool:
        return Submission.objects.listed().filter(pk=self.pk).exists()


class HeldSubmission(Submission):
    """Gives the staff's review queue a page and a permission of its own."""

    class Meta:
        proxy = True
        verbose_name_plural = "held submissions"


class ReferenceDetector(models.Model):
    """A detector that the site has entered on a board. With no submission, the staff have deleted it."""

    board = models.ForeignKey(Board, models.CASCADE, related_name="+", db_index=False)
    name = models.CharField(max_length=100)
    submission = models.OneToOneField(Submission, models.SET_NULL, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["board", "name"], name="one_entry_a_detector")]

    def __str__(self) -> str:
        return f"{self.name} on {self.board}"
