"""Whether a challenge takes an upload. Each refusal says when or how the upload can succeed."""

from datetime import datetime

from django.contrib.auth.models import User
from django.utils import timezone

from ssdd_eval import SSDDError

from ..errors import Forbidden, Invalid
from ..models import Accepts, Challenge, Team
from . import quota, team_quota, teams
from .challenges import utc


def admit(user: User, challenge: Challenge, arrived_at: datetime) -> Team:
    """The team that the upload counts for. The answer is exact only under the challenge's lock."""
    if arrived_at >= challenge.deadline:
        raise Forbidden(
            f"{challenge.title} closed at {utc(challenge.deadline)}, and takes no more submissions."
        )
    if challenge.closed_at:
        raise Forbidden(
            f"This upload arrived at {utc(arrived_at)}, but the server could not take it "
            f"before the final entries of {challenge.title} were fixed. Tell the organisers."
        )
    team = teams.team_in_good_standing(user, challenge)
    phase = challenge.phase_at(arrived_at)
    if phase is None:
        upcoming = challenge.phase_after(arrived_at)
        assert upcoming  # the last one has not closed
        raise Forbidden(
            f"No phase of {challenge.title} is open. "
            f"You can upload when the phase {upcoming.name} opens, at {utc(upcoming.opens)}."
        )
    team_quota.check(team, challenge, phase, arrived_at)
    quota.check_refusals(user)
    return team


def why_not(user: User, challenge: Challenge) -> SSDDError | None:
    """What an upload would be told now."""
    try:
        admit(user, challenge, timezone.now())
    except SSDDError as error:
        return error
    return None


def check_takes_files(challenge: Challenge) -> None:
    if challenge.accepts == Accepts.MODELS:
        raise Invalid(
            f"{challenge.title} takes no prediction files, because its test images are secret. "
            "Send your model, as an ONNX file."
        )
