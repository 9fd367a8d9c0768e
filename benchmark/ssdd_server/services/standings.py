"""Where an entry stands on its board: the row that it counts in, and whether another method is better."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ssdd_eval.statistics.differences import Difference, paired_difference

from ..models import Board, BoardMethod, Status, Submission
from . import estimates, protocols, runs
from .caching import cached
from .leaderboard import best_ids
from .row_reading import ReadRows, Row, read_rows

CHANGED = Difference(None, why_untested="The board has just changed.")


@dataclass(frozen=True)
class Standing:
    """An entry's row, or the entry alone if it is in none, against the best row of another method."""

    row: Row | None
    rival: Row
    difference: Difference


class OnBoard(NamedTuple):
    rows: dict[str, Row]  # as `rows_of` gives them
    standing: Standing | None  # None if the entry's score cannot stand on the board, or it has no rival


def run_ids_of(entries: Sequence[Submission]) -> dict[str, list[str]]:
    """By entry id: the runs of the row that each of these entries counts in, if there is one.

    The entries are of one board. A row's newest run comes first, and has the row's id.
    """
    public = [entry for entry in entries if entry.public]
    if not public:
        return {}
    board = entries[0].board
    methods = BoardMethod.objects.filter(
        version=board.version_id,
        owner__in={entry.owner_id for entry in public},
        name__in={entry.method for entry in public},
    )
    by_key: dict[runs.MethodKey, list[str]]
    by_key = {one[1:]: one[0] for one in methods.values_list("run_ids", "owner", "name", "team")}
    found = {one.pk: ids for one in public if (ids := by_key.get((one.owner_id, one.method, one.team_id)))}
    # An entry that repeats a run's predictions counts in the row too, if it is listed.
    if others := [pk for pk, ids in found.items() if pk not in ids]:
        listed = runs.on_board(board, board.submissions.filter(pk__in=others)).values_list("pk", flat=True)
        for pk in set(others) - set(listed):
            del found[pk]
    return found


def rows_of(entries: Iterable[Submission]) -> dict[str, Row]:
    """By entry id, on all images: the row that each of these entries counts in, if there is one."""
    entries = list(entries)
    found: dict[str, Row] = {}
    for board in {entry.board for entry in entries}:
        if run_ids := run_ids_of([entry for entry in entries if entry.board == board]):
            found |= _by_entry(run_ids, _read(board, run_ids, best_ids(board, "all", 1)))
    return found


def on_board(entry: Submission, others: Sequence[Submission] = ()) -> OnBoard:
    """`others` are entries of the same board whose rows are wanted too."""

    def read() -> OnBoard:
        run_ids, best_two = run_ids_of([entry, *others]), best_ids(entry.board, "all", 2)
        found = _read(entry.board, run_ids, best_two)
        rows = _by_entry(run_ids, found)
        rival = next((row for id in best_two if (row := found.rows.get(id)) and _is_rival(row, entry)), None)
        return OnBoard(rows, _standing(entry, rows.get(entry.pk), rival, found) if rival else None)

    # A private entry changes without raising the board's revision.
    states = [(one.pk, one.method, one.evaluation_id, one.status) for one in (entry, *others)]
    return cached(entry.board, ("standing", states), read)


def _read(board: Board, run_ids: dict[str, list[str]], best: list[str]) -> ReadRows:
    if not best:
        return ReadRows({}, {})
    return read_rows(board, "all", best[0], [*best, *(ids[0] for ids in run_ids.values())])


def _by_entry(run_ids: dict[str, list[str]], found: ReadRows) -> dict[str, Row]:
    return {pk: found.rows[ids[0]] for pk, ids in run_ids.items() if ids[0] in found.rows}


def _is_rival(row: Row, entry: Submission) -> bool:
    if entry.team:
        return row.team != entry.team.name
    return (row.owner, row.method) != (entry.owner.username, entry.method)


def _standing(entry: Submission, row: Row | None, rival: Row, found: ReadRows) -> Standing | None:
    board, evaluation = entry.board, entry.evaluation
    if row:
        own = found.estimates.get(row.id)
    elif (
        evaluation
        and evaluation.status == Status.SCORED
        and evaluation.version_id in protocols.comparable_versions(board.version)
    ):
        own = estimates.stored([evaluation.pk], ["all"], board.ranking_metric.key).get((evaluation.pk, "all"))
    else:
        return None
    theirs = found.estimates.get(rival.id)
    return Standing(row, rival, paired_difference(own, theirs) if own and theirs else CHANGED)
