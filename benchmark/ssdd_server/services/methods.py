"""Turns entries into the methods that tables and figures are made of."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from django.db.models import QuerySet, prefetch_related_objects

from ssdd_eval.present.methods import Method, Run
from ssdd_eval.protocol import PROTOCOL_VERSION
from ssdd_eval.statistics.estimates import Estimate

from .. import policy
from ..errors import Forbidden, Invalid, NotFound
from ..models import Evaluation, LabelVersion, Status, Submission
from . import display, estimates, protocols, runs, standings
from .entries import NOT_FOUND, RELATED, is_possible_id
from .estimates import Column, Estimator

MAX_ENTRIES = 100
MAX_COLUMNS = 50


def chosen_entries(
    user: policy.Visitor, rows: Sequence[str] = (), entries: Sequence[str] = ()
) -> list[Submission]:
    """Each id in `rows` stands for all the runs of its row. An id in `entries` stands for itself."""
    check_number(len({*rows, *entries}))
    visible = policy.visible_entries(user).select_related(*RELATED)
    found = find_all(visible, [*rows, *entries])
    ids = [id for row in dict.fromkeys(rows) for id in run_ids(found[row])]
    ids = list(dict.fromkeys([*ids, *entries]))
    check_number(len(ids))
    found |= find_all(visible, [id for id in ids if id not in found])
    return [found[id] for id in ids]


def run_ids(entry: Submission) -> list[str]:
    """The runs of the row that the entry counts in, the newest first. An entry in no row stands alone."""
    return standings.run_ids_of([entry]).get(entry.pk, [entry.pk])


def methods(
    user: policy.Visitor, entries: Sequence[Submission], columns: Iterable[Column] = ()
) -> list[Method]:
    """Grouped by owner and name, in the order given. `columns` are those that will be tested."""
    check_number(len(entries))
    groups: dict[tuple[int, str], list[Submission]] = defaultdict(list)
    for entry in entries:
        groups[entry.owner_id, entry.method].append(entry)
    return methods_of_groups(user, list(groups.values()), columns)


def methods_of_groups(
    user: policy.Visitor, groups: Sequence[Sequence[Submission]], columns: Iterable[Column] = ()
) -> list[Method]:
    """A method for each group of runs."""
    entries = [entry for group in groups for entry in group]
    if not entries:
        return []
    ids = {entry.pk for entry in entries}
    if policy.visible_entries(user).filter(pk__in=ids).count() < len(ids):
        raise NotFound(NOT_FOUND)
    version, evaluations = common_version(entries), list(map(scored, entries))
    prefetch_related_objects(evaluations, "result")
    tested = [column for column in columns if estimates.can_test(version, column)]
    estimator = Estimator(evaluations, tested or estimates.default_columns(version))
    return [
        Method(
            group[0].method,
            [as_run(user, entry, estimator) for entry in newest_first(group)],
            group[0].owner.username,
        )
        for group in groups
    ]


def common_version(entries: Sequence[Submission]) -> LabelVersion:
    """The newest that they were scored on. It refuses entries that cannot be compared."""
    evaluations = list(map(scored, entries))
    if len({entry.board_id for entry in entries}) > 1:
        raise Invalid("These entries are on different boards, so their scores cannot be compared.")
    version = max((one.version for one in evaluations), key=lambda one: one.protocol)
    if not {one.version_id for one in evaluations} <= set(protocols.comparable_versions(version)):
        raise Invalid("These entries were scored on different versions of the labels or the protocol.")
    return version


def estimates_of(user: policy.Visitor, entry: Submission, names: Sequence[str]) -> dict[str, Estimate]:
    """By the column's name, such as "all.AP". With no names, for the columns of a default table."""
    if not policy.can_see_resamples(user, entry.board):
        raise Forbidden(f"{entry.board} gives no resamples, because they tell of its single test images.")
    if len(names) > MAX_COLUMNS:
        raise Invalid(f"Ask for at most {MAX_COLUMNS} columns at once.")
    evaluation = scored(entry)
    columns = [estimates.split(name) for name in names] or estimates.default_columns(evaluation.version)
    for column in columns:
        estimates.check(evaluation.version, column)
    estimator = Estimator([evaluation], columns)
    return {".".join(column): estimator.estimate(evaluation, *column) for column in columns}


def check_number(entries: int) -> None:
    if entries > MAX_ENTRIES:
        raise Invalid(
            f"That is {entries:,} entries, with all the runs of each row. Choose at most {MAX_ENTRIES}."
        )


def find_all(visible: QuerySet[Submission], ids: list[str]) -> dict[str, Submission]:
    found = visible.in_bulk(list(filter(is_possible_id, ids)))
    if not found.keys() >= set(ids):
        raise NotFound(NOT_FOUND)
    return found


def scored(entry: Submission) -> Evaluation:
    if entry.evaluation is None or entry.status != Status.SCORED:
        raise Invalid(f"The entry {entry.pk} has no score: it is {entry.status}.")
    entry.evaluation.submission = entry  # which saves a query
    return entry.evaluation


def newest_first(entries: Sequence[Submission]) -> list[Submission]:
    """Of entries with the same predictions, a method keeps the first, and a board's row keeps the newest."""
    return sorted(entries, key=lambda entry: entry.created_at, reverse=True)


def as_run(user: policy.Visitor, entry: Submission, estimator: Estimator) -> Run:
    evaluation = scored(entry)
    details = {name: getattr(entry, name) for name in runs.DETAILS}
    report = comparable_report(display.scores(user, entry.board, evaluation), evaluation.version.protocol)
    cost = entry.cost if entry.verified else None
    return Run(entry.pk, report, partial(estimator.estimate, evaluation), details, cost=cost)


def comparable_report(report: dict[str, Any], protocol: int) -> dict[str, Any]:
    if protocol == PROTOCOL_VERSION:
        return report
    subsets = {
        name: protocols.without_changed(own, name, protocol) for name, own in report["subsets"].items()
    }
    return report | {"subsets": subsets}
