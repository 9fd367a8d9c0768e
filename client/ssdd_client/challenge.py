"""Taking part in a challenge. Its uploads go through `Client.submit`, with its name as the dataset."""

from collections.abc import Callable
from typing import Any
from urllib.parse import quote

import msgspec

from .errors import NotFound
from .ids import id_of
from .submission import Submission
from .transport import Transport

type Headers = dict[str, str]


class Team(msgspec.Struct, frozen=True):
    """Your team as the site last described it."""

    name: str
    challenge: str
    members: list[str]
    invited: list[str]
    quota_remaining: int
    disqualified_for: str | None
    entries: list[dict[str, Any]]  # the newest first; `final` says whether each counts at the close


class Challenge:
    """One challenge of a site. `Client.challenge` gives it."""

    def __init__(
        self,
        name: str,
        transport: Transport,
        authorization: Callable[[], Headers],
        any_authorization: Headers,
    ) -> None:
        self.name, self._transport = name, transport
        self._authorization, self._any_authorization = authorization, any_authorization
        self._path = f"challenges/{quote(name, safe='')}"

    def info(self) -> dict[str, Any]:
        """Returns its rules, dates and stage. With a token, it also has your `team` and `invitations`."""
        return self._transport.call(dict[str, Any], "GET", self._path, headers=self._any_authorization)

    def join(self) -> Team:
        """Accepts its rules, and makes a team of one. If you have a team, nothing changes."""
        return self._team("POST", "join")

    def team(self) -> Team:
        """Returns your team, with its quota and its entries."""
        return self._team("GET", "team")

    def rename(self, name: str) -> Team:
        """Gives your team the name that the boards show."""
        return self._team("PATCH", "team", json={"name": name})

    def invite(self, username: str) -> Team:
        """Invites a user of the site to your team."""
        return self._team("PUT", f"team/invitations/{quote(username, safe='')}")

    def withdraw(self, username: str) -> None:
        """Takes back an invitation."""
        self._send("DELETE", f"team/invitations/{quote(username, safe='')}")

    def accept(self, team: str) -> Team:
        """Joins the team of this name, which has invited you. That accepts the rules too."""
        info = self.info()
        if info["team"] == team:
            return self.team()
        return self._team("POST", f"invitations/{_invitation(info, team)}/accept")

    def decline(self, team: str) -> None:
        """Turns down the invitation of the team of this name."""
        self._send("POST", f"invitations/{_invitation(self.info(), team)}/decline")

    def leave(self) -> None:
        """Leaves your team. Your entries stay with it, and you get no quota back."""
        self._send("POST", "leave")

    def pick(self, *entries: Submission | str) -> Team:
        """Makes these the team's final entries, in place of its earlier picks for every task."""
        return self._team("PUT", "team/picks", json={"ids": [id_of(entry) for entry in entries]})

    def _team(self, method: str, path: str, **request: Any) -> Team:
        headers = self._authorization()
        return self._transport.call(Team, method, f"{self._path}/{path}", headers=headers, **request)

    def _send(self, method: str, path: str) -> None:
        self._transport.send(method, f"{self._path}/{path}", headers=self._authorization())


def _invitation(info: dict[str, Any], team: str) -> int:
    ids = {invitation["team"]: invitation["id"] for invitation in info["invitations"]}
    if team not in ids:
        raise NotFound(
            f"You have no invitation from {team!r}. You are invited by: {', '.join(ids) or 'none'}."
        )
    return ids[team]
