from typing import Any

from django.contrib import admin, messages
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse

from .. import policy
from ..errors import Invalid
from ..models import Team
from ..services import challenges, teams
from .actions import confirmation, is_confirmed, log_changes, reason_form, shown_at
from .base import ReadOnlyAdmin, link_to_list


class StandingFilter(admin.SimpleListFilter):
    title = "standing"
    parameter_name = "disqualified"

    def lookups(self, request: HttpRequest, model_admin: admin.ModelAdmin) -> list[tuple[str, str]]:
        return [("yes", "Disqualified")]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        return queryset.exclude(disqualified_at=None) if self.value() else queryset


@admin.register(Team)
class TeamAdmin(ReadOnlyAdmin):
    list_display = ["name", "challenge", "members", "entries", "standing"]
    fields = ["name", "challenge", "members", "entries", "standing", "disqualified_for", "created_at"]
    list_filter = ["challenge", StandingFilter]
    search_fields = ["name", "memberships__user__username"]
    ordering = ["-challenge__id", "name"]
    actions = ["disqualify", "reinstate"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Team]:
        uploads = Count("entries", filter=Q(entries__source=None), distinct=True)
        return (
            super().get_queryset(request).annotate(entry_count=uploads).prefetch_related("memberships__user")
        )

    def members(self, team: Team) -> str:
        return ", ".join(member.user.username for member in team.memberships.all() if member.active)

    @admin.display(ordering="entry_count")
    def entries(self, team: Any) -> str:
        return link_to_list("submission", f"{team.entry_count:,}", team__id__exact=team.pk)

    def standing(self, team: Team) -> str:
        return "Disqualified" if team.disqualified_at else "Competing"

    def describe(self, row: Any) -> str:
        reason = f", disqualified for “{row.disqualified_for}”" if row.disqualified_at else ""
        return f"{row} in {row.challenge} ({self.members(row) or 'no members'}){reason}"

    def has_disqualify_permission(self, request: HttpRequest) -> bool:
        return policy.can_disqualify(request.user)

    @admin.action(description="Disqualify selected teams", permissions=["disqualify"])
    def disqualify(self, request: HttpRequest, chosen: QuerySet[Team]) -> HttpResponse | None:
        form = reason_form(request)
        form.fields["reason"].help_text = "The team's members see this."
        if not form.is_valid():
            warning = "They leave the public and the final boards, and cannot upload. You can undo this."
            return confirmation(self, request, chosen, "Disqualify", warning, form=form)
        reason, current = form.cleaned_data["reason"], locked(request, chosen)
        for team in current:
            teams.disqualify(team, reason)
        log_changes(request, current, f"Disqualified: {reason}")
        self.message_user(request, f"Disqualified: {len(current):,}.")
        return None

    @admin.action(description="Reinstate selected teams", permissions=["disqualify"])
    def reinstate(self, request: HttpRequest, chosen: QuerySet[Team]) -> HttpResponse | None:
        if not is_confirmed(request):
            return confirmation(self, request, chosen, "Reinstate", "They return to the boards.")
        disqualified = [team for team in locked(request, chosen) if team.disqualified_at]
        for team in disqualified:
            teams.reinstate(team)
        log_changes(request, disqualified, "Reinstated.")
        level = messages.INFO if disqualified else messages.WARNING
        self.message_user(request, f"Reinstated: {len(disqualified):,}.", level)
        return None


def locked(request: HttpRequest, chosen: QuerySet[Team]) -> list[Team]:
    """The teams as they now stand. It refuses if a colleague has disqualified one since the page was made."""
    for challenge_id in sorted({team.challenge_id for team in chosen}):
        challenges.lock(challenge_id)
    current, since = list(chosen.all()), shown_at(request)
    for team in current:
        if since and team.disqualified_at and team.disqualified_at > since:
            raise Invalid(f"{team} was disqualified after you opened the page, so nothing was done.")
    return current
