from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from .challenges import Challenge, Team
from .submissions import Submission


class Token(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    prefix = models.CharField(max_length=12)  # enough for its owner to recognise it
    sha256 = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
    last_used_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.name} ({self.prefix}…)"


class Usage(models.Model):
    """One upload that counts against a limit. It outlives its entry, so deleting refunds nothing."""

    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+", db_index=False)
    # With a challenge, it counts against its team, and against each team that a member goes on to.
    challenge = models.ForeignKey(Challenge, models.CASCADE, null=True, related_name="+")
    teams = models.ManyToManyField(Team, related_name="uploads")
    accepted = models.BooleanField()
    is_model = models.BooleanField(default=False)
    submission = models.OneToOneField(Submission, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["user", "accepted", "created_at"])]

    def __str__(self) -> str:
        return f"upload at {self.created_at}"
