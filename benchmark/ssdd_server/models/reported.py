from django.core.validators import MinValueValidator, URLValidator
from django.db import models

from .datasets import Board


class ReportedResult(models.Model):
    """Figures that a paper prints. Nobody scored them here, so they are never ranked."""

    board = models.ForeignKey(Board, models.CASCADE, related_name="reported")
    method = models.CharField(max_length=100)
    backbone = models.CharField(max_length=100, blank=True)
    metrics = models.JSONField(default=dict, editable=False)  # those that the paper gives, by key
    fps = models.FloatField("FPS", null=True, blank=True, validators=[MinValueValidator(0)])
    source = models.CharField(max_length=300, help_text="The citation")
    url = models.URLField("link", max_length=500, blank=True, validators=[URLValidator(["http", "https"])])
    split = models.CharField(max_length=200, blank=True, help_text="Leave it empty if the paper does not say")
    note = models.CharField(max_length=300, blank=True)

    def __str__(self) -> str:
        return self.method
