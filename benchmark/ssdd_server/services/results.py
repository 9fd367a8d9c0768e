"""From a stored file to a report, and from a report to rows and back."""

import json
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from ssdd_eval import Reading, Report
from ssdd_eval.arrays import Floats

from ..isolation.reading import PredictionFile
from ..models import SCORE_METRICS, Evaluation, Resamples, Result, Score
from . import datasets, files, workload
from .turns import turn

RESAMPLE_TYPE = "<f8"


def rebuild_report(evaluation: Evaluation) -> Report:
    """For a page that needs more than was stored. It has no intervals.

    A process keeps the last few, and reads a file once however many ask for it together.
    """
    # A restored database can give an evaluation's number to another submission, so both are the key.
    key = evaluation, evaluation.submission_id
    if not evaluation.submission.costly:
        with turn(key):
            if report := ordinary_report(*key):
                return report
    with workload.admitted(workload.WAITING_VIEWS), turn((*key, "costly")):
        return costly_report(*key)


@lru_cache(maxsize=8)
def ordinary_report(evaluation: Evaluation, _submission_id: str) -> Report | None:
    file = stored_file(evaluation)
    return workload.try_briefly(file.score_for_drawing, file.dataset)


@lru_cache(maxsize=2)
def costly_report(evaluation: Evaluation, _submission_id: str) -> Report:
    return workload.read_costly(lambda: stored_file(evaluation).score_for_drawing)


def score_file(evaluation: Evaluation, bootstrap: int) -> Report:
    return stored_file(evaluation).score(bootstrap)


def stored_file(evaluation: Evaluation) -> PredictionFile:
    """To be read exactly as it was at upload."""
    submission, version = evaluation.submission, evaluation.version
    return PredictionFile(
        files.read_upload(submission),
        files.read(str(submission.id_map)) if submission.id_map else None,
        datasets.labels(version),
        version.task,
        reading=Reading.from_dict(submission.reading),
    )


class Outcome:
    """A report as unsaved rows. All computing happens here, before any lock is taken."""

    def __init__(self, evaluation: Evaluation, report: Report) -> None:
        summary = report.to_dict()
        self.ap = summary["subsets"]["all"]["AP"]
        self.hold_reason = report.hold_reason()
        self.result = Result(
            evaluation=evaluation,
            report_json=json.dumps(summary),
            curves_json=json.dumps(report.curves()),
            image_errors_json=json.dumps(report.image_errors()),
        )
        self.resamples = [
            Resamples(evaluation=evaluation, subset=subset, values=values.astype(RESAMPLE_TYPE).tobytes())
            for subset, values in report.resampled.items()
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
