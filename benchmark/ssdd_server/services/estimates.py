"""An evaluation's estimates. Scoring stores the usual ones. Others are made from its file, once."""

import time
from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from django.db import transaction

from ssdd_eval import TASKS
from ssdd_eval.statistics.estimates import Estimate

from ..errors import Invalid, LostFile, Unavailable
from ..models import Evaluation, LabelVersion, StoredEstimate
from . import boards, protocols, reports, workload
from .batches import in_batches

Column = tuple[str, str]  # a subset, and a metric's key

SECONDS_A_REQUEST = 10  # after this, a request starts on no further file
UNFINISHED = "The tests are still being computed. Try again in a few seconds."


def default_columns(version: LabelVersion) -> list[Column]:
    """Those of a default table that this version has, and that are tested."""
    return [column for column in map(split, TASKS[version.task].table_columns) if can_test(version, column)]


def split(name: str) -> Column:
    subset, _, key = name.rpartition(".")
    return subset, key


def can_test(version: LabelVersion, column: Column) -> bool:
    metric = TASKS[version.task].metrics.get(column[1])
    return column[0] in version.subsets and metric is not None and metric.is_tested


def check(version: LabelVersion, column: Column) -> None:
    if not can_test(version, column):
        tested = [key for key, metric in TASKS[version.task].metrics.items() if metric.is_tested]
        raise Invalid(
            f"A column is SUBSET.METRIC. The subsets are {', '.join(version.subsets)}. "
            f"The tested metrics are {', '.join(tested)}."
        )


def save(evaluation: Evaluation, estimates: Mapping[Column, Estimate]) -> None:
    new = [
        StoredEstimate(evaluation=evaluation, subset=subset, metric=key, data=estimate.to_bytes())
        for (subset, key), estimate in estimates.items()
    ]
    StoredEstimate.objects.bulk_create(new, ignore_conflicts=True)


@transaction.atomic
def add(evaluation: Evaluation, estimates: Mapping[Column, Estimate]) -> None:
    """To a scored evaluation, unless its entry has been deleted meanwhile."""
    boards.lock(evaluation.submission.board_id)
    if Evaluation.objects.filter(pk=evaluation.pk).exists():
        save(evaluation, estimates)


def stored(evaluation_ids: list[int], subsets: Sequence[str], key: str) -> dict[tuple[int, str], Estimate]:
    """By evaluation and subset, those that need no file to be read."""
    found = {}
    for batch in in_batches(evaluation_ids):
        own = StoredEstimate.objects.filter(evaluation__in=batch, subset__in=subsets, metric=key)
        for pk, subset, data in own.values_list("evaluation", "subset", "data"):
            found[pk, subset] = Estimate.from_bytes(data)
        for subset in subsets:
            if missing := [pk for pk in batch if (pk, subset) not in found]:
                older = protocols.estimates_of_protocol_1(missing, subset, key)
                found |= {(pk, subset): estimate for pk, estimate in older.items()}
    return found


class Estimator:
    """Gives one request the estimates of some evaluations.

    `columns` are those that it expects to be asked for, so that it reads a file once for all of them.
    """

    def __init__(self, evaluations: Iterable[Evaluation], columns: Iterable[Column]) -> None:
        self.evaluation_ids = [evaluation.pk for evaluation in evaluations]
        self.columns = list(columns)
        self.known: dict[Column, dict[int, Estimate]] = {}
        self.deadline = time.monotonic() + SECONDS_A_REQUEST

    def estimate(self, evaluation: Evaluation, subset: str, key: str) -> Estimate:
        column = subset, key
        check(evaluation.version, column)
        if evaluation.pk not in self.of_column(column):
            for other, estimate in self.compute(evaluation, column).items():
                self.of_column(other)[evaluation.pk] = estimate
        return self.known[column][evaluation.pk]

    def of_column(self, column: Column) -> dict[int, Estimate]:
        if column not in self.known:
            key = column[1]
            unknown = {column, *self.columns} - self.known.keys()
            subsets = [subset for subset, other_key in unknown if other_key == key]
            self.known |= {(subset, key): {} for subset in subsets}
            for (pk, subset), estimate in stored(self.evaluation_ids, subsets, key).items():
                self.known[subset, key][pk] = estimate
        return self.known[column]

    def compute(self, evaluation: Evaluation, needed: Column) -> dict[Column, Estimate]:
        if time.monotonic() > self.deadline:
            raise Unavailable(UNFINISHED, 2)
        wanted = [one for one in {needed, *self.columns} if evaluation.pk not in self.of_column(one)]
        try:
            made = workload.resample(
                lambda: partial(reports.stored_file(evaluation).estimates, wanted),
                costly=evaluation.submission.costly,
            )
        except LostFile as error:
            raise Invalid(
                f"{'.'.join(needed)} cannot be tested for the entry {evaluation.submission_id}. {error} "
                "Leave that column or that entry out."
            ) from error
        add(evaluation, made)
        # As they are stored, so that the next request gets the same digits.
        return {column: Estimate.from_bytes(estimate.to_bytes()) for column, estimate in made.items()}
