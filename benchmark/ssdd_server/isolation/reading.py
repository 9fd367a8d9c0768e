"""A prediction file with all that is needed to read it, in a form that can be sent to another process."""

import pickle
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from ssdd_eval import Dataset, Reading, Report, evaluate, read_predictions
from ssdd_eval.predictions import Predictions
from ssdd_eval.statistics.estimates import Estimate

# The same few datasets travel with every file. A child that has one keeps what it has worked out about it.
_pickled = lru_cache(maxsize=4)(pickle.dumps)
_unpickled = lru_cache(maxsize=2)(pickle.loads)


@dataclass(frozen=True)
class PredictionFile:
    data: bytes
    id_map: bytes | None
    dataset: Dataset
    task: str
    box_format: str | None = None
    angle: str | None = None
    threshold: float | None = None
    reading: Reading | None = None  # of a stored file

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"dataset": _pickled(self.dataset)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, dataset=_unpickled(state["dataset"]))

    def read(self) -> Predictions:
        return read_predictions(
            self.data,
            self.dataset,
            self.task,
            box_format=self.box_format,
            angle=self.angle,
            id_map=self.id_map,
            threshold=self.threshold,
            reading=self.reading,
        )

    def score(self, bootstrap: int) -> Report:
        return evaluate(self.read(), self.dataset, self.task, bootstrap=bootstrap)

    def estimates(self, columns: list[tuple[str, str]]) -> dict[tuple[str, str], Estimate]:
        """By subset and metric."""
        report = self.score(bootstrap=0)
        return {column: report.estimate(*column) for column in columns}

    def score_for_drawing(self) -> Report:
        report = self.score(bootstrap=0)
        report.prepare_to_draw()
        return report

    def check(self) -> Reading:
        """Does the part of scoring whose cost depends on the file, so that a costly one shows itself."""
        predictions = self.read()
        predictions.prepare_to_score()
        return predictions.reading
