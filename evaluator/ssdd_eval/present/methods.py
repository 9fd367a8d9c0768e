"""Methods and their runs, which files and entries both become before they are tabled or drawn."""

import math
import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..datasets.model import Dataset
from ..errors import Refusal, SSDDError
from ..evaluation import evaluate
from ..options import escape_options, option
from ..report import Report
from ..statistics.estimates import Estimate
from ..tasks import Task

# Runs can stand side by side if their reports agree in these keys. Each has the words for a disagreement.
MUST_AGREE = {
    "labels": "against different labels. Score both on one dataset",
    "protocol": "under different protocols. Score both with one version of ssdd, or wait for the site",
    "version": "with different subsets or size bins. Score both on one dataset, with the same subsets",
}


@dataclass(frozen=True, eq=False)
class Run:
    """One file or entry of a method, such as one seed."""

    source: str  # what messages call it: a path, or an entry's id
    report: Mapping[str, Any]  # as `Report.to_dict()`
    estimate: Callable[[str, str], Estimate]  # by subset and metric key; it is called only for a test
    details: Mapping[str, Any] = field(default_factory=dict)  # stated, such as parameters, gflops and fps
    scored: Report | None = None  # if it was scored in this process
    cost: Mapping[str, float] | None = None  # as a site measured it, if the entry is verified

    @classmethod
    def from_report(cls, source: str, report: Report) -> Run:
        return cls(source, report.to_dict(), report.estimate, scored=report)

    @classmethod
    def from_dict(cls, source: str, report: Mapping[str, Any]) -> Run:
        """From `Report.to_dict()`, which is enough for means and curves."""

        def refuse(subset: str, metric_key: str) -> Estimate:
            raise SSDDError(
                f"{quoted(source)} holds only scores. A test needs its predictions or its Report."
            )

        return cls(source, report, refuse)

    @property
    def digest(self) -> str | None:
        """Equal for the same predictions. A score of protocol 1 has none."""
        return self.report.get("predictions")


class Method:
    """Runs under one name. Runs with the same predictions count once."""

    def __init__(
        self, name: str, runs: Iterable[Run], owner: str = "", details: Mapping[str, Any] | None = None
    ) -> None:
        self.name, self.owner = name, owner
        self.details = details or {}  # stated for the whole method, in place of its runs' own
        self.repeats: list[tuple[Run, Run]] = []  # each run that was left out, and the one that it repeats
        distinct: dict[object, Run] = {}
        for run in runs:
            if (key := run.digest or run) in distinct:
                self.repeats.append((run, distinct[key]))
            else:
                distinct[key] = run
        self.runs = list(distinct.values())
        if not self.runs:
            raise SSDDError(f"{quoted(name)} has no runs. Give it at least one file.")

    def __repr__(self) -> str:
        return f"<Method {self.name!r}, runs: {len(self.runs)}>"

    def stated(self, key: str) -> list[Any]:
        """A detail's value for each run that has one."""
        sources = [self.details] if key in self.details else [run.details for run in self.runs]
        return [details[key] for details in sources if details.get(key) not in (None, "")]

    @property
    def is_verified(self) -> bool:
        return all(run.cost for run in self.runs)

    def measured(self, key: str) -> list[float]:
        """A measured cost of each run. A method has none unless all its runs are verified."""
        return [run.cost[key] for run in self.runs if run.cost] if self.is_verified else []


def quoted(name: str) -> str:
    """A user's text in a message."""
    return f'"{escape_options(name)}"'


def with_owners(names: Sequence[str], owners: Sequence[str]) -> list[str]:
    """Names that would look alike get their owners."""
    looks = [" ".join(name.casefold().split()) for name in names]
    counts = Counter(looks)
    return [
        f"{name} ({owner})" if owner and counts[look] > 1 else name
        for name, owner, look in zip(names, owners, looks, strict=True)
    ]


def labels(methods: Sequence[Method]) -> list[str]:
    """What a table or a figure calls each method."""
    return with_owners([method.name for method in methods], [method.owner for method in methods])


def check_comparable(task: Task, methods: Sequence[Method]) -> None:
    """Raises `SSDDError` with the cause, unless all runs were scored in the same way."""
    if not methods:
        raise SSDDError("There are no methods. Give at least one.")
    first = methods[0].runs[0]
    for run in (run for method in methods for run in method.runs):
        if run.report["task"] != task.name:
            raise SSDDError(f"{quoted(run.source)} is of the task {run.report['task']}, not {task.name}.")
        for key, disagreement in MUST_AGREE.items():
            if run.report.get(key) != first.report.get(key):
                raise SSDDError(
                    f"{quoted(first.source)} and {quoted(run.source)} were scored {disagreement}."
                )


def repeat_warnings(methods: Sequence[Method]) -> list[str]:
    return [
        f"{quoted(kept.source)} and {quoted(repeat.source)} hold the same predictions, "
        f"so they are one run of {quoted(label)}."
        for label, method in zip(labels(methods), methods, strict=True)
        for repeat, kept in method.repeats
    ]


def warnings_about(methods: Sequence[Method]) -> list[str]:
    """Sentences on repeated predictions, and on whatever looked like a mistake when a run was read."""
    warnings = repeat_warnings(methods)
    first_with: dict[str, str] = {}  # the first method that has each digest
    sources_by_warning: dict[str, list[str]] = {}
    for label, method in zip(labels(methods), methods, strict=True):
        for run in method.runs:
            if run.digest and (other := first_with.setdefault(run.digest, label)) != label:
                warnings.append(f"{quoted(run.source)} of {quoted(label)} is also a run of {quoted(other)}.")
            for warning in run.report.get("warnings", ()):
                sources_by_warning.setdefault(warning, []).append(quoted(run.source))
    return warnings + [f"{', '.join(sources)}: {text}" for text, sources in sources_by_warning.items()]


def score_run(
    source: Any, name: str, dataset: Dataset | None, task: str, bootstrap: int = 0, **reading: Any
) -> Run:
    """Scores predictions in any form that `evaluate` takes. A report or a run is taken as it is.

    `name` is what messages call a source that is not a path. A test resamples whatever `bootstrap` is.
    """
    if isinstance(source, Mapping) and {"subsets", "protocol"} <= source.keys():
        source = Run.from_dict(name, source)
    if isinstance(source, Report | Run):
        run = source if isinstance(source, Run) else Run.from_report(name, source)
        _check_threshold(run, reading.get("threshold"))
        return run
    if isinstance(source, str | os.PathLike):
        name = os.fspath(source)
    if dataset is None:
        raise SSDDError(f"Scoring {quoted(name)} needs the dataset. Give the one from `load_dataset`.")
    try:
        return Run.from_report(name, evaluate(source, dataset, task, bootstrap=bootstrap, **reading))
    except Refusal as refusal:
        raise type(refusal)(f"{quoted(name)}: {refusal}") from None


def score_methods(
    rows: Mapping[str, Any], dataset: Dataset | None, task: str, **reading: Any
) -> list[Method]:
    """The rows of a Python call: each name has one source for `score_run`, or a list with one a run."""
    if not isinstance(rows, Mapping):
        raise SSDDError('Give the rows by name, as in {"Ours": ["seed0.json", "seed1.json"]}.')
    methods = []
    for name, given in rows.items():
        runs = [
            score_run(source, f"{name}, run {number}", dataset, task, **reading)
            for number, source in enumerate(_sources(given), 1)
        ]
        methods.append(Method(str(name), runs))
    return methods


def _sources(given: Any) -> list[Any]:
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        return [given]
    items = list(given)
    are_coco_rows = items and isinstance(items[0], Mapping) and {"image_id", "score"} & items[0].keys()
    return [items] if are_coco_rows else items


def _check_threshold(run: Run, threshold: float | None) -> None:
    own = run.report.get("threshold")
    if threshold is not None and (own is None or not math.isclose(own, threshold)):
        raise SSDDError(
            f"{quoted(run.source)} is scored already, and not at the threshold {threshold:g}. "
            f"Leave {option('threshold')} out, or give its file."
        )
