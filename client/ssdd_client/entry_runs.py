"""A site's entries as the runs of a table or a figure."""

from dataclasses import replace
from typing import Any

import msgspec

from ssdd_eval import TASKS, Dataset, Reading, evaluate, read_predictions
from ssdd_eval.present.methods import Run
from ssdd_eval.statistics.estimates import Estimate

from .errors import ClientError
from .submission import Submission
from .transport import Transport


class Estimates(msgspec.Struct):
    version: str
    estimates: dict[str, dict[str, Any]]


class RemoteEntry:
    """A scored entry, with the means to ask its site for more."""

    def __init__(self, entry: Submission, transport: Transport, headers: dict[str, str]) -> None:
        if entry.report is None:
            raise ClientError(
                f"The entry {entry.id} has no scores: its status is {entry.status}. {entry.url}"
            )
        self._entry, self._report = entry, entry.report
        self._cost = entry.cost if entry.verified else None
        self._transport, self._headers = transport, headers
        self._estimates: dict[str, Estimate] = {}

    def run(self) -> Run:
        return Run(self._entry.id, self._report, self._estimate, self._entry.details, cost=self._cost)

    def scored_here(self, dataset: Dataset) -> Run:
        """From its file, read as the site read it."""
        entry = self._entry
        if entry.reading is None:
            raise ClientError(
                f"This needs the file of the entry {entry.id}, which only its owner can download. "
                "Log in as its owner, or make the figure on the site."
            )
        id_map = self._download("id-map") if entry.has_id_map else None
        reading = Reading.from_dict(entry.reading)
        predictions = read_predictions(
            self._download("file"), dataset, entry.task, id_map=id_map, reading=reading
        )
        run = Run.from_report(entry.id, evaluate(predictions, dataset, entry.task))
        return replace(run, details=entry.details, cost=self._cost)

    def _download(self, part: str) -> bytes:
        return self._transport.send(
            "GET", f"submissions/{self._entry.id}/{part}", headers=self._headers
        ).content

    def _estimate(self, subset: str, metric_key: str) -> Estimate:
        column = f"{subset}.{metric_key}"
        if column not in self._estimates:
            usual = TASKS[self._entry.task].columns_with_values(self._report["subsets"])
            query = {"columns": ",".join(usual) if column in usual else column}  # one call for a usual table
            path = f"submissions/{self._entry.id}/estimates"
            answer = self._transport.call(Estimates, "GET", path, params=query, headers=self._headers)
            if answer.version != self._report["version"]:
                raise ClientError(f"The entry {self._entry.id} was scored again just now. Try again.")
            self._estimates |= {key: Estimate.from_dict(stored) for key, stored in answer.estimates.items()}
        return self._estimates[column]
