"""Which of a team's entries are scored on the private part."""

from collections import Counter, defaultdict
from collections.abc import Collection

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet

from ..errors import Invalid
from ..models import Board, Challenge, Hold, Status, Submission, Team
from . import challenges, entries, team_rows, teams

CANNOT_COUNT = Q(hold=Hold.REJECTED) | Q(evaluation__status=Status.FAILED)


@transaction.atomic
def pick(user: User, entry: Submission, picked: bool) -> None:
    if (challenge_id := entry.board.dataset.challenge_id) is None:
        raise Invalid("Only a challenge has final entries.")
    challenge = challenges.lock_before_deadline(challenge_id)
    uploads = teams.team_in_good_standing(user, challenge).entries
    others = set(uploads.filter(picked=True).exclude(CANNOT_COUNT).values_list("pk", flat=True)) - {entry.pk}
    set_picks(user, challenge, others | {entry.pk} if picked else others)


@transaction.atomic
def set_picks(user: User, challenge: Challenge, entry_ids: Collection[str]) -> None:
    """They replace the team's earlier picks, for every task."""
    challenge = challenges.lock_before_deadline(challenge.pk)
    uploads = teams.team_in_good_standing(user, challenge).entries
    challenges.lock_boards(challenge.pk)
    tasks = dict(uploads.values_list("pk", "board__task"))
    for id in entry_ids:
        if id not in tasks:
            raise Invalid(f"Your team has no entry {id[:40]!r} in {challenge.title}.")
    if unfit := uploads.filter(CANNOT_COUNT, pk__in=entry_ids).first():
        raise Invalid(f"{unfit} cannot be a final entry, because it failed or was rejected.")
    for task, count in Counter(tasks[id] for id in set(entry_ids)).items():
        if count > challenge.final_entries:
            raise Invalid(
                f"That would make {count} final entries for {task}, "
                f"and the limit is {challenge.final_entries}. Take one back first."
            )
    uploads.filter(picked=True).update(picked=False)
    uploads.filter(pk__in=entry_ids).update(picked=True)


def counting(team: Team, board: Board) -> list[Submission]:
    """Its entries on this public board that would be final if the challenge closed now, or that were."""
    own = board.submissions.filter(team=team).select_related(*entries.RELATED)
    if team.challenge.closed_at:
        return list(own.exclude(final=None).order_by("created_at"))
    return choose(board, own, team.challenge.final_entries)


def choose(board: Board, uploads: QuerySet[Submission], limit: int) -> list[Submission]:
    """Each team's picks. Its best other entries take the places that are left, but a repeat takes none.

    A held entry can be chosen, since the staff may release it. It is off the final board until they do.
    """
    candidates = team_rows.best_first(board, uploads.exclude(hold=Hold.REJECTED)).select_related("evaluation")
    chosen: dict[int | None, dict[str, Submission]] = defaultdict(dict)
    for entry in sorted(candidates, key=lambda entry: not entry.picked):
        if entry.evaluation and len(own := chosen[entry.team_id]) < limit:
            own.setdefault(entry.evaluation.digest, entry)
    return [entry for own in chosen.values() for entry in own.values()]


def unranked(final_board: Board) -> list[Team]:
    """The teams with a final entry that failed or is held. Their ranks may still change."""
    waiting = Q(evaluation__status=Status.FAILED) | Q(hold=Hold.HELD) | Q(source__hold=Hold.HELD)
    open_cases = final_board.submissions.filter(waiting).exclude(
        Q(hold=Hold.REJECTED) | Q(source__hold=Hold.REJECTED)
    )
    return list(team_rows.competing().filter(pk__in=open_cases.values("team")).order_by("name"))
