"""Challenges inside the test process."""

from datetime import timedelta

from django.db.models import F
from django.utils import timezone

from ssdd_server.models import Challenge, PendingUpload, Submission, Usage
from ssdd_server.services import challenge_data, challenges, closing
from tests.server.fixtures import score_all

HOUR, DAY = timedelta(hours=1), timedelta(days=1)


def make_challenge(source, name="harbour", tasks=("bbox",), daily_quota=5, **fields):
    """It opened an hour ago, and closes in ten days. Its secret is fixed, and so are its parts."""
    challenge = Challenge(name=name, title=name.title(), **{"secret": "s", "public_share": 0.5, **fields})
    now = timezone.now()
    with challenge_data.loading(challenge, source, tasks):
        challenge.phases.create(name="main", opens=now - HOUR, closes=now + 10 * DAY, daily_quota=daily_quota)
    return challenges.find(name)


def let_pass(challenge, time):
    """Moves all that has happened in the challenge into the past. Returns the challenge as it then stands."""
    challenge.phases.update(opens=F("opens") - time, closes=F("closes") - time)
    for rows in (
        Usage.objects.filter(challenge=challenge),
        Submission.objects.filter(team__challenge=challenge),
    ):
        rows.update(created_at=F("created_at") - time)
    PendingUpload.objects.update(arrived_at=F("arrived_at") - time)
    return challenges.find(challenge.name)


def pass_deadline(challenge):
    deadline = challenges.find(challenge.name).deadline
    return let_pass(challenge, deadline - timezone.now() + 2 * closing.GRACE)


def close(challenge):
    """Runs it to its final board."""
    pass_deadline(challenge)
    for _ in range(2):
        score_all()
        closing.advance()
    return challenges.find(challenge.name)
