"""From an entry's stored file to its report."""

from functools import lru_cache

from ssdd_eval import Reading, Report

from ..isolation.reading import PredictionFile
from ..models import Evaluation
from . import files, labels, workload
from .caching import lock_for


def stored_file(evaluation: Evaluation) -> PredictionFile:
    """It is read exactly as it was at upload."""
    entry, version = evaluation.submission, evaluation.version
    return PredictionFile(
        files.read_upload(entry),
        files.read(str(entry.id_map)) if entry.id_map else None,
        labels.for_scoring(version),
        version.task,
        reading=Reading.from_dict(entry.reading),
    )


def for_drawing(evaluation: Evaluation) -> Report:
    """A process keeps the last few reports, and reads a file once however many ask for it together."""
    # A restored database can give an evaluation's number to another entry, so the key has both.
    key = evaluation, evaluation.submission_id
    if not evaluation.submission.costly:
        with lock_for(key):
            if report := _of_ordinary_file(*key):
                return report
    with workload.slot(workload.VIEW_SLOTS), lock_for((*key, "costly")):
        return _of_costly_file(*key)


@lru_cache(maxsize=8)
def _of_ordinary_file(evaluation: Evaluation, _entry_id: str) -> Report | None:
    file = stored_file(evaluation)
    return workload.try_briefly(file.score_for_drawing, file.dataset)


@lru_cache(maxsize=2)
def _of_costly_file(evaluation: Evaluation, _entry_id: str) -> Report:
    return workload.read_costly(lambda: stored_file(evaluation).score_for_drawing)
