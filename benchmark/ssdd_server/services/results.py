"""From a stored file to a report, and from a report to rows and back."""

import json
from collections.abc import Iterable

import numpy as np

from ssdd_eval import Reading, Report, evaluate, read_predictions
from ssdd_eval.arrays import Floats

from ..models import SCORE_METRICS, Evaluation, Resamples, Result, Score
from . import datasets, files
from .lanes import reading_turn

RESAMPLE_TYPE = "<f8"


def rebuild_report(evaluation: Evaluation) -> Report:
    """For a page that needs more than was stored: no intervals, and under the bound on reading."""
    with reading_turn(evaluation.submission.file_size):
        return score_file(evaluation, bootstrap=0)


def score_file(evaluation: Evaluation, bootstrap: int) -> Report:
    """Score the stored file, read exactly as it was at upload."""
    submission, version = evaluation.submission, evaluation.version
    dataset = datasets.labels(version)
    detections = read_predictions(
        files.read(str(submission.file)),
        dataset,
        version.task,
        id_map=files.read(str(submission.id_map)) if submission.id_map else None,
        reading=Reading.from_dict(submission.reading),
    )
    return evaluate(detections, dataset, version.task, bootstrap=bootstrap)


class Outcome:
    """A report as unsaved rows. All computing happens here, before any lock is taken."""

    def __init__(self, evaluation: Evaluation, report: Report) -> None:
        summary = report.to_dict()
        self.ap = summary["subsets"]["all"]["AP"]
        self.hold_reason = report.too_close_to_labels()
        self.result = Result(
            evaluation=evaluation,
            report_json=json.dumps(summary),
            curves_json=json.dumps(report.curves()),
            image_errors_json=json.dumps(report.image_errors()),
        )
        self.resamples = [
            Resamples(evaluation=evaluation, subset=subset, values=values.astype(RESAMPLE_TYPE).tobytes())
            for subset, values in report.resampled_ap.items()
        ]
        self.scores = [
            score_row(evaluation, subset, metrics) for subset, metrics in summary["subsets"].items()
        ]


def score_row(evaluation: Evaluation, subset: str, metrics: dict) -> Score:
    low, high = metrics["AP_ci"] or (None, None)
    return Score(
        submission_id=evaluation.submission_id,
        version_id=evaluation.version_id,
        evaluation=evaluation,
        subset=subset,
        AP_low=low,
        AP_high=high,
        **{name: metrics[name] for name in SCORE_METRICS},
    )


def resampled_ap(evaluation_ids: Iterable[int], subset: str) -> dict[int, Floats]:
    rows = Resamples.objects.filter(evaluation__in=list(evaluation_ids), subset=subset)
    return {
        pk: np.frombuffer(values, RESAMPLE_TYPE) for pk, values in rows.values_list("evaluation", "values")
    }
