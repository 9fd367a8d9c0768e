from django.db import models

from .datasets import Board
from .submissions import Submission


class ReferenceDetector(models.Model):
    """A detector that the site has entered on a board. With no submission, the staff have deleted it."""

    board = models.ForeignKey(Board, models.CASCADE, related_name="+", db_index=False)
    name = models.CharField(max_length=100)
    submission = models.OneToOneField(Submission, models.SET_NULL, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["board", "name"], name="one_entry_a_detector")]

    def __str__(self) -> str:
        return f"{self.name} on {self.board}"
