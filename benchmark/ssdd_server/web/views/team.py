"""Joining a challenge, and a team's page with all that its members do there."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Q
from django.forms import BaseForm
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from ssdd_eval import SSDDError

from ... import policy
from ...errors import Invalid
from ...models import Board, Challenge, Team
from ...services import admission, boards, challenges, entries, finals, team_quota, teams
from ...services.leaderboard import PAGE_SIZE
from ..challenges import challenge_context, final_boards, public_boards, row_of_team
from ..forms import InvitationForm, TeamForm
from ..request_handling import SignedIn, errors_as_pages


@login_required
@errors_as_pages
def join(request: SignedIn, name: str) -> HttpResponse:
    """Joins alone, or answers an invitation. After signing in, a browser comes back here with GET."""
    challenge = challenges.find(name)
    user, sent = request.user, request.POST
    try:
        if "decline" in sent:
            teams.decline(user, challenge, _invitation_id(sent["decline"]))
            messages.success(request, "You have declined the invitation.")
        elif request.method == "POST":
            if "accept" in sent:
                team = teams.accept(user, challenge, _invitation_id(sent["accept"]))
            else:
                team = teams.join(user, challenge)
            messages.success(request, f"You have accepted the rules, and are in the team “{team.name}”.")
            return redirect("challenge_team", name)
    except SSDDError as error:
        messages.error(request, str(error))
    return redirect(challenge)


def _invitation_id(text: str) -> int:
    if not (text.isdecimal() and len(text) < 10):
        raise Invalid("There is no such invitation.")
    return int(text)


@login_required
@never_cache  # or Back would show picks and members that have changed
@errors_as_pages
def team_page(request: SignedIn, name: str) -> HttpResponse:
    challenge, refused = challenges.find(name), None
    if request.method == "POST":
        try:
            refused = _change(request, challenge)
        except SSDDError as error:
            messages.error(request, str(error))
    if (team := teams.team_of(request.user, challenge)) is None:
        return redirect(challenge)
    if request.method == "POST" and not refused:
        return redirect(request.get_full_path())
    return _render(request, challenge, team, refused)


@transaction.atomic
def _change(request: SignedIn, challenge: Challenge) -> BaseForm | None:
    """Does what one of the page's forms asks. Returns a form that was refused, with what was typed."""
    user, sent = request.user, request.POST
    team = teams.team_of(user, challenges.lock(challenge.pk))
    if team is None or sent.get("team") != str(team.pk):
        raise Invalid("You are no longer in the team that this page showed, so nothing was changed.")
    if "name" in sent:
        return _send(request, challenge, TeamForm(sent, instance=team), _rename)
    if "username" in sent:
        return _send(request, challenge, InvitationForm(sent), _invite)
    _press_button(request, challenge, team)
    return None


def _send[FormT: BaseForm](
    request: SignedIn, challenge: Challenge, form: FormT, act: Callable[[User, Challenge, FormT], str]
) -> FormT | None:
    """The form has one field, and a service's refusal is shown there."""
    if form.is_valid():
        try:
            messages.success(request, act(request.user, challenge, form))
        except Invalid as error:
            form.add_error(next(iter(form.fields)), str(error))
    return form if form.errors else None


def _rename(user: User, challenge: Challenge, form: TeamForm) -> str:
    return f"Your team’s name is “{teams.rename(user, challenge, form.cleaned_data['name']).name}”."


def _invite(user: User, challenge: Challenge, form: InvitationForm) -> str:
    guest = teams.invite(user, challenge, form.cleaned_data["username"]).user
    return (
        f"{guest.username} is invited. Tell them to accept on this challenge’s page: the site sends no mail."
    )


def _press_button(request: SignedIn, challenge: Challenge, team: Team) -> None:
    """Each button names its own entry or person, so an old page undoes no team-mate's change."""
    user, sent = request.user, request.POST
    if "leave" in sent:
        teams.leave(user, challenge)
        messages.success(request, f"You have left the team “{team.name}”.")
    elif "withdraw" in sent:
        teams.withdraw(user, challenge, sent["withdraw"])
        messages.success(request, "The invitation is withdrawn.")
    elif id := sent.get("pick") or sent.get("unpick"):
        entry = entries.find(policy.visible_entries(user).filter(team=team), id)
        finals.pick(user, entry, "pick" in sent)
        messages.success(request, f"“{entry.method}” is {'now' if 'pick' in sent else 'no longer'} picked.")


def _render(request: SignedIn, challenge: Challenge, team: Team, refused: BaseForm | None) -> HttpResponse:
    visible = boards.visible_boards(request.user)
    public = public_boards(challenge, visible)
    final = final_boards(challenge, visible) if challenge.finished_at else []
    members, invited = list(team.members), list(team.invitations.select_related("user"))
    context = challenge_context(request, challenge, visible) | {
        "members": members,
        "invited": invited,
        "has_room": len(members) < challenge.team_size,
        "name_form": refused if isinstance(refused, TeamForm) else TeamForm(instance=team),
        "invitation_form": refused if isinstance(refused, InvitationForm) else InvitationForm(),
        "refused": refused,
        "can_change": policy.can_join(request.user, challenge) and not team.disqualified_at,
        "invitations": teams.invitations_for(request.user, challenge),
        "quota_left": team_quota.remaining(team),
        "why_not": admission.why_not(request.user, challenge),
        "ranks": [(board, row) for board in (*final, *public) if (row := row_of_team(team, board))],
        **_entries(request, team, public, final),
    }
    return render(request, "web/challenge/team.html", context, status=422 if refused else 200)


def _entries(request: SignedIn, team: Team, public: list[Board], final: list[Board]) -> dict[str, Any]:
    """Those that count come first, so that they are on the first page."""
    own = (
        policy.visible_entries(request.user).filter(team=team).select_related("board", "evaluation", "owner")
    )
    counting = [entry.pk for board in public for entry in finals.counting(team, board)]
    uploads = (
        own.filter(source=None)
        .alias(counts=Q(pk__in=counting) | Q(picked=True))
        .order_by("-counts", "-created_at")
    )
    page = Paginator(uploads, PAGE_SIZE).get_page(request.GET.get("page"))
    final_entries = {entry.source_id: entry for entry in own.filter(board__in=final)}
    return {
        "page": page,
        "lines": [(entry, entry.pk in counting, final_entries.get(entry.pk)) for entry in page],
        "has_several_tasks": len(public) > 1,
    }
