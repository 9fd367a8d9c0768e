"""What was ticked for a table, as its address has it: whole rows of a board, and single entries."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from django.contrib.auth.models import AnonymousUser
from django.http import HttpRequest

from ssdd_eval import SSDDError
from ssdd_eval.present.methods import Method

from .. import policy
from ..errors import Invalid
from ..models import Board, Status, Submission
from ..services import entries, methods
from .boards import board_title
from .entries import score_of
from .request_handling import listed_in

PARAMETERS = ("row", "entry")
MOST_ROWS = 20


class Tick(NamedTuple):
    parameter: str  # "row" for all public runs of the entry's method, or "entry" for it alone
    entry: Submission


class BadSelection(SSDDError):
    """It comes with smaller selections that avoid the problem, by what to call them."""

    def __init__(self, reason: str, ways_out: dict[str, list[Tick]], status: int = 400) -> None:
        super().__init__(reason)
        self.ways_out, self.status = ways_out, status


@dataclass(frozen=True)
class Selection:
    ticks: list[Tick]
    entries: list[Submission]  # with every run of the ticked rows
    methods: list[Method]

    @property
    def board(self) -> Board:
        return self.entries[0].board

    @property
    def subsets(self) -> list[str]:
        return list(self.methods[0].runs[0].report["subsets"])

    @property
    def fingerprint(self) -> tuple:
        """It changes whenever a figure of these entries could."""
        return tuple((one.pk, one.evaluation_id, one.method, one.owner.username) for one in self.entries)

    def index_of(self, id: str) -> int | None:
        """Of the method that has this entry."""
        key = next(((one.owner.username, one.method) for one in self.entries if one.pk == id), None)
        return next((index for index, one in enumerate(self.methods) if (one.owner, one.name) == key), None)

    def has_hidden_entries(self) -> bool:
        """From a visitor who is not signed in."""
        ids = {entry.pk for entry in self.entries} | {tick.entry.pk for tick in self.ticks}
        return policy.visible_entries(AnonymousUser()).filter(pk__in=ids).count() < len(ids)


def read_selection(request: HttpRequest) -> Selection | None:
    """None if nothing is ticked."""
    ticks = _visible_ticks(request)
    if not ticks:
        return None
    _check_one_board(ticks)
    _check_scores(ticks)
    ids = {name: [tick.entry.pk for tick in ticks if tick.parameter == name] for name in PARAMETERS}
    try:
        runs = methods.chosen_entries(request.user, rows=ids["row"], entries=ids["entry"])
    except Invalid as error:
        raise BadSelection(str(error), {}) from None
    return Selection(ticks, runs, methods.methods(request.user, runs))


def _visible_ticks(request: HttpRequest) -> list[Tick]:
    wanted = [(name, id) for name in PARAMETERS for id in listed_in(request, name)]
    if len(wanted) > methods.MAX_ENTRIES:
        reason = f"{len(wanted)} entries are ticked, and a table takes at most {methods.MAX_ENTRIES}."
        raise BadSelection(reason, {})
    visible = policy.visible_entries(request.user).select_related(*entries.RELATED)
    found = visible.in_bulk([id for _, id in wanted if entries.is_possible_id(id)])
    ticks = [Tick(name, found[id]) for name, id in wanted if id in found]
    if missing := len(wanted) - len(ticks):
        # A hidden entry must look like one that does not exist.
        reason = (
            f"This address names {missing} {'entry' if missing == 1 else 'entries'} that you cannot see. "
            "An entry may have been deleted, or be private to its owner."
        )
        raise BadSelection(reason, {"Show the rest": ticks}, 404)
    return ticks


def _check_one_board(ticks: list[Tick]) -> None:
    by_board = _grouped(ticks, lambda entry: board_title(entry.board))
    if len(by_board) > 1:
        reason = "These entries are on different boards, so their scores cannot be compared."
        raise BadSelection(reason, {f"Show only {title}": own for title, own in by_board.items()})


def _check_scores(ticks: list[Tick]) -> None:
    scored = [tick for tick in ticks if tick.entry.status == Status.SCORED]
    if unscored := next((tick.entry for tick in ticks if tick not in scored), None):
        reason = f"“{unscored.method}” has no score. Its result page says why."
        raise BadSelection(reason, {"Show the rest": scored})
    by_labels = _grouped(ticks, lambda entry: score_of(entry).version.label_hash[:8])
    if len(by_labels) > 1:
        reason = "These entries were scored on different versions of the labels, so they cannot be compared."
        raise BadSelection(reason, {f"Show only the labels {name}": own for name, own in by_labels.items()})
    by_method = _grouped(ticks, lambda entry: f"{entry.owner_id} {entry.method}")
    if len(by_method) > MOST_ROWS:
        first = [tick for own in list(by_method.values())[:MOST_ROWS] for tick in own]
        reason = (
            f"{len(by_method)} methods are ticked, and a table takes at most {MOST_ROWS}. "
            "A board’s export holds any number."
        )
        raise BadSelection(reason, {f"Show the first {MOST_ROWS}": first})


def _grouped(ticks: list[Tick], name_of: Callable[[Submission], str]) -> dict[str, list[Tick]]:
    groups = defaultdict(list)
    for tick in ticks:
        groups[name_of(tick.entry)].append(tick)
    return groups
