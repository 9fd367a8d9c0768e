"""Which edits a challenge allows, from its file or from the admin. Each mistake begins with its key."""

from collections.abc import Iterator
from dataclasses import asdict

from django.db import transaction
from django.db.models import Count, Max, Q
from django.utils import timezone

from ..models import Challenge, Phase, Submission, Usage
from . import challenges
from .challenge_file import ChallengeFile, Mistakes, PhasePlan, in_utc, schedule_mistakes

CLOSED = "The challenge has closed, so this can no longer change."
FIXED_BY_ENTRIES = {
    "public_share": "Images would change sides, and teams have seen scores on the public ones.",
    "accepts": "Later entries would compete under other rules than earlier ones.",
}
FIXED_BY_THE_CLOSE = (*FIXED_BY_ENTRIES, "team_size", "final_entries")
SCHEDULE = ("opens", "closes", "daily_quota")


def has_entries(challenge: Challenge) -> bool:
    """An entry that was deleted counts, because its team saw its score."""
    entries = Submission.objects.filter(board__dataset__challenge=challenge, reference=False)
    return entries.exists() or Usage.objects.filter(challenge=challenge, accepted=True).exists()


def check_new(plan: ChallengeFile) -> None:
    if mistakes := list(past_deadline(plan.phases)):
        raise Mistakes(*mistakes)


def check_edit(challenge: Challenge, plan: ChallengeFile, *, revert: bool) -> None:
    """`challenge` has the settings from before the edit."""
    mistakes = [*setting_mistakes(challenge, plan), *phase_mistakes(challenge, plan.phases)]
    if mistakes := mistakes or ([] if revert else list(undone_admin_edits(challenge, plan.phases))):
        raise Mistakes(*mistakes)


def setting_mistakes(challenge: Challenge, plan: ChallengeFile) -> Iterator[str]:
    for key in FIXED_BY_THE_CLOSE:
        former = getattr(challenge, key)
        if getattr(plan, key) == former:
            continue
        if challenge.closed_at:
            yield f"{key}: {CLOSED} Keep it at {former}."
        elif key in FIXED_BY_ENTRIES and has_entries(challenge):
            yield f"{key}: The challenge has entries, so keep it at {former}. {FIXED_BY_ENTRIES[key]}"
    if challenge.closed_at:
        return
    sizes = challenge.teams.annotate(size=Count("memberships", filter=Q(memberships__active=True)))
    if (largest := sizes.aggregate(most=Max("size", default=0))["most"]) > plan.team_size:
        yield f"team_size: A team already has {largest} members, so it cannot be lower than that."
    picks = Submission.objects.filter(team__challenge=challenge, picked=True, source=None)
    counts = picks.values("team", "board").annotate(count=Count("pk"))
    if (most := max((row["count"] for row in counts), default=0)) > plan.final_entries:
        yield f"final_entries: A team has already picked {most}, so it cannot be lower than that."


def pair_phases(challenge: Challenge, plans: list[PhasePlan]) -> tuple[list[Phase | None], list[Phase]]:
    """The stored phase of each plan, and those left over. A renamed phase is known by its opening."""
    left = {phase.name: phase for phase in Phase.objects.filter(challenge=challenge)}
    stored = [left.pop(plan.name, None) for plan in plans]
    by_opening = {phase.opens: phase for phase in left.values()}
    stored = [phase or by_opening.pop(plan.opens, None) for phase, plan in zip(stored, plans, strict=True)]
    return stored, [phase for phase in left.values() if phase not in stored]


def changed_keys(phase: Phase, plan: PhasePlan) -> list[str]:
    return [key for key in SCHEDULE if getattr(phase, key) != getattr(plan, key)]


def as_written(phase: Phase | PhasePlan, key: str) -> str:
    value = getattr(phase, key)
    return str(value) if isinstance(value, int | str) else in_utc(value)


def phase_mistakes(challenge: Challenge, plans: list[PhasePlan]) -> Iterator[str]:
    """An upload that was in time must stay so."""
    stored, dropped = pair_phases(challenge, plans)
    now, is_entered = timezone.now(), has_entries(challenge)
    for number, (phase, plan) in enumerate(zip(stored, plans, strict=True), start=1):
        where = f"phases[{number}]"
        if challenge.closed_at and phase is None:
            yield f"{where}: The challenge has closed, so it can get no new phase."
        elif challenge.closed_at and phase:
            for key in changed_keys(phase, plan):
                yield f"{where}.{key}: {CLOSED} Keep it at {as_written(phase, key)}."
        elif is_entered and phase and phase.opens <= now:
            if plan.opens != phase.opens:
                yield f"{where}.opens: “{phase}” has opened, with entries. Keep {in_utc(phase.opens)}."
            if plan.closes < min(phase.closes, now):
                yield (
                    f"{where}.closes: {in_utc(plan.closes)} has passed, and “{phase}” took entries after it. "
                    "Give a time that is still to come."
                )
                return
    for phase in dropped:
        if challenge.closed_at or (is_entered and phase.opens <= now):
            yield f"phases: “{phase}” opened at {in_utc(phase.opens)}, so it cannot be taken out."
    deadline = max(phase.closes for phase in [*stored, *dropped] if phase)
    if not challenge.closed_at and plans[-1].closes != deadline:
        yield from past_deadline(plans)


def past_deadline(plans: list[PhasePlan]) -> Iterator[str]:
    if plans[-1].closes <= timezone.now():
        yield (
            f"phases[{len(plans)}].closes: {in_utc(plans[-1].closes)} has passed, so the challenge would "
            f"close at once, and for good. It is now {in_utc(timezone.now())}."
        )


def undone_admin_edits(challenge: Challenge, plans: list[PhasePlan]) -> Iterator[str]:
    stored, dropped = pair_phases(challenge, plans)
    for number, (phase, plan) in enumerate(zip(stored, plans, strict=True), start=1):
        if phase and phase.edited_in_admin:
            for key in changed_keys(phase, plan):
                yield (
                    f"phases[{number}].{key}: The staff have edited “{phase}” in the admin. The site has "
                    f"{as_written(phase, key)}, and the file has {as_written(plan, key)}. "
                    "Put the site's value in the file, or add --revert to use the file's."
                )
    for phase in dropped:
        if phase.edited_in_admin:
            yield f"phases: The staff have edited “{phase}” in the admin. To take it out, add --revert."


def mistakes_in_admin_edit(edited: Phase) -> list[str]:
    challenge = Challenge.objects.get(pk=edited.challenge_id)
    phases = [edited if phase.pk == edited.pk else phase for phase in challenge.phases.all()]
    plans = [PhasePlan(phase.name, phase.opens, phase.closes, phase.daily_quota) for phase in phases]
    return schedule_mistakes(plans) or list(phase_mistakes(challenge, plans))


@transaction.atomic
def save_admin_edit(edited: Phase) -> None:
    challenges.lock(edited.challenge_id)
    if mistakes := mistakes_in_admin_edit(edited):
        raise Mistakes(*mistakes)
    edited.edited_in_admin = True
    edited.save(update_fields=[*SCHEDULE, "edited_in_admin"])


def save_phases(challenge: Challenge, plans: list[PhasePlan]) -> list[str]:
    """Returns what changed."""
    stored, dropped = pair_phases(challenge, plans)
    changes = [f"phases: “{phase}” is taken out" for phase in dropped]
    Phase.objects.filter(pk__in=[phase.pk for phase in dropped]).delete()
    for number, (phase, plan) in enumerate(zip(stored, plans, strict=True), start=1):
        if phase is None:
            changes.append(f"phases[{number}]: “{plan.name}” is new")
            Phase.objects.create(challenge=challenge, **asdict(plan))
            continue
        changes += [
            f"phases[{number}].{key}: {as_written(phase, key)} → {as_written(plan, key)}"
            for key, value in asdict(plan).items()
            if getattr(phase, key) != value
        ]
        Phase.objects.filter(pk=phase.pk).update(**asdict(plan), edited_in_admin=False)
    return changes
