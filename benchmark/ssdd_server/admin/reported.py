"""Figures that papers print. The form has a field for each metric that a board can show."""

from typing import Any

from django import forms
from django.contrib import admin

from ssdd_eval import TASKS
from ssdd_eval.metrics import Metric

from ..forms import ChangesOnly
from ..models import ReportedResult
from .base import StaffAdmin, score_text


def reportable_metrics(task_name: str) -> dict[str, Metric]:
    task = TASKS[task_name]
    usual_columns = next(iter(task.board_columns.values()))
    return {metric.key: metric for metric in (task.ranking_metric, *usual_columns)}


def metric_field(metric: Metric) -> forms.FloatField:
    is_fraction = metric.unit == "fraction"
    return forms.FloatField(
        label=metric.key,
        required=False,
        min_value=0,
        max_value=1 if is_fraction else None,
        help_text="As a fraction: 0.573" if is_fraction else f"In {metric.unit}",
    )


METRIC_FIELDS = {
    key: metric_field(metric) for task in TASKS for key, metric in reportable_metrics(task).items()
}


class MetricsForm(ChangesOnly):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial |= self.instance.metrics

    def clean(self) -> dict[str, Any] | None:
        values = self.cleaned_data
        given = {key: values[key] for key in METRIC_FIELDS if values.get(key) is not None}
        if board := values.get("board"):
            for key in given.keys() - reportable_metrics(board.task):
                self.add_error(key, f"The board {board} has no such metric.")
        self.instance.metrics = given
        return super().clean()


@admin.register(ReportedResult)
class ReportedResultAdmin(StaffAdmin):
    form = type("ReportedResultForm", (MetricsForm,), dict(METRIC_FIELDS))
    fields = ["board", "method", "backbone", *METRIC_FIELDS, "fps", "source", "url", "split", "note"]
    list_display = ["method", "backbone", "board", "score", "source"]
    list_filter = ["board"]
    list_select_related = ["board__dataset"]
    search_fields = ["method", "source"]

    def score(self, result: ReportedResult) -> str | None:
        return score_text(result.board, result.metrics.get(result.board.ranking_metric.key))
