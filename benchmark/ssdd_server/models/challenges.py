import secrets
from datetime import datetime
from functools import cached_property

from django.contrib.auth.models import User
from django.core.validators import MinValueValidator
from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from .datasets import Dataset


class Accepts(models.TextChoices):
    FILES = "files"
    MODELS = "models"


class Stage(models.TextChoices):
    UPCOMING = "upcoming", "Not open yet"
    OPEN = "open", "Open"
    PAUSED = "paused", "Between phases"
    CLOSING = "closing", "Closed, and being scored"
    FINISHED = "finished", "Finished"


def new_secret() -> str:
    return secrets.token_hex(32)


class Challenge(models.Model):
    """It has two datasets. One has its name and the public part's labels, and the other has the rest."""

    name = models.SlugField(unique=True, max_length=44)  # with room for the final dataset's suffix
    title = models.CharField(max_length=200)
    description = models.TextField(blank=True)  # Markdown
    accepts = models.CharField(max_length=10, choices=Accepts, default=Accepts.FILES)
    public_share = models.FloatField(default=0.3)
    secret = models.CharField(max_length=64, default=new_secret, editable=False)  # draws the public part
    team_size = models.PositiveSmallIntegerField(default=5, validators=[MinValueValidator(1)])
    final_entries = models.PositiveSmallIntegerField(default=2, validators=[MinValueValidator(1)])  # a task
    created_at = models.DateTimeField(auto_now_add=True)
    # When the final entries were fixed. From then on the challenge cannot open again.
    closed_at = models.DateTimeField(null=True, blank=True, editable=False)
    finished_at = models.DateTimeField(null=True, blank=True, editable=False)  # the final board appeared

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return f"/challenges/{self.name}/"

    @property
    def final_name(self) -> str:
        return f"{self.name}-final"

    @cached_property
    def dataset(self) -> Dataset:
        return self.datasets.get(is_final=False)

    @cached_property
    def final_dataset(self) -> Dataset:
        return self.datasets.get(is_final=True)

    @property
    def deadline(self) -> datetime:
        """When the last phase closes."""
        return max(phase.closes for phase in self.phases.all())

    def phase_at(self, time: datetime) -> Phase | None:
        return next((phase for phase in self.phases.all() if phase.opens <= time < phase.closes), None)

    def phase_after(self, time: datetime) -> Phase | None:
        return next((phase for phase in self.phases.all() if time < phase.opens), None)

    @property
    def open_phase(self) -> Phase | None:
        return None if self.closed_at else self.phase_at(timezone.now())

    @property
    def stage(self) -> Stage:
        now, phases = timezone.now(), list(self.phases.all())
        if self.finished_at:
            return Stage.FINISHED
        if self.closed_at or now >= phases[-1].closes:
            return Stage.CLOSING
        if now < phases[0].opens:
            return Stage.UPCOMING
        return Stage.OPEN if self.phase_at(now) else Stage.PAUSED

    @property
    def is_over(self) -> bool:
        """Teams and their picks can no longer change."""
        return self.stage in (Stage.CLOSING, Stage.FINISHED)


class Phase(models.Model):
    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="phases", db_index=False)
    name = models.CharField(max_length=100)
    opens = models.DateTimeField()
    closes = models.DateTimeField()
    daily_quota = models.PositiveIntegerField(default=5, validators=[MinValueValidator(1)])  # for a team
    edited_in_admin = models.BooleanField(default=False, editable=False)  # the file may not undo it unasked

    class Meta:
        ordering = ["opens"]
        constraints = [
            models.UniqueConstraint(fields=["challenge", "name"], name="one_phase_a_name"),
            models.CheckConstraint(
                condition=Q(opens__lt=F("closes")),
                name="phase_opens_first",
                violation_error_message="A phase must open before it closes.",
            ),
        ]

    def __str__(self) -> str:
        return self.name


class Team(models.Model):
    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="teams")
    name = models.CharField(max_length=60)
    created_at = models.DateTimeField(auto_now_add=True)
    disqualified_at = models.DateTimeField(null=True, blank=True, editable=False)
    disqualified_for = models.TextField("reason", max_length=2000, blank=True)  # shown to its members

    class Meta:
        constraints = [models.UniqueConstraint(fields=["challenge", "name"], name="one_team_a_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def members(self) -> models.QuerySet[User]:
        own = User.objects.filter(memberships__team=self, memberships__active=True)
        return own.order_by("memberships__pk")


class Membership(models.Model):
    """It stays when its user leaves, so that joining again gives no new quota."""

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships", db_index=False)
    team = models.ForeignKey(Team, models.CASCADE, related_name="memberships")
    active = models.BooleanField(default=True)
    accepted_rules_at = models.DateTimeField(auto_now_add=True)
    left_at = models.DateTimeField(null=True, blank=True, editable=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "challenge"], name="one_team_a_user")]

    def __str__(self) -> str:
        return f"{self.user} in {self.team}"


class Invitation(models.Model):
    team = models.ForeignKey(Team, models.CASCADE, related_name="invitations", db_index=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="invitations")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["team", "user"], name="one_invitation_a_user")]

    def __str__(self) -> str:
        return f"{self.user} to {self.team}"


class PendingUpload(models.Model):
    """A request that arrived whole, and is not yet an entry. The close waits for it until it expires."""

    arrived_at = models.DateTimeField()
    expires_at = models.DateTimeField()
    key = models.CharField(max_length=64)  # a hash of its idempotency key
    # These are known once its turn has come. With them, the same upload sent again keeps its time.
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    fingerprint = models.CharField(max_length=64, blank=True)

    def __str__(self) -> str:
        return f"upload that arrived at {self.arrived_at}"
