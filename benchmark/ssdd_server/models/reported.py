from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator, URLValidator
from django.db import models

from .datasets import Board


def fraction(name: str) -> Any:
    return models.FloatField(
        name,
        null=True,
        blank=True,
        validators=[MinValueValidator(0), MaxValueValidator(1)],
        help_text="As a fraction: 0.573",
    )


class ReportedResult(models.Model):
    """Figures that a paper prints. Nobody scored them here, so they are never ranked."""

    board = models.ForeignKey(Board, models.CASCADE, related_name="reported")
    method = models.CharField(max_length=100)
    backbone = models.CharField(max_length=100, blank=True)
    AP = fraction("AP")
    AP50 = fraction("AP50")
    AP75 = fraction("AP75")
    APS = fraction("APS")
    APM = fraction("APM")
    APL = fraction("APL")
    fps = models.FloatField("FPS", null=True, blank=True, validators=[MinValueValidator(0)])
    source = models.CharField(max_length=300, help_text="The citation")
    url = models.URLField("link", max_length=500, blank=True, validators=[URLValidator(["http", "https"])])
    split = models.CharField(max_length=200, blank=True, help_text="Leave it empty if the paper does not say")
    note = models.CharField(max_length=300, blank=True)

    def __str__(self) -> str:
        return self.method
