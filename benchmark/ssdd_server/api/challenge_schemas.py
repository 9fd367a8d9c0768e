from datetime import datetime
from typing import Literal

from ninja import Field, Schema
from pydantic import ConfigDict

from .schemas import TaskName


class Phase(Schema):
    name: str
    opens: datetime
    closes: datetime
    daily_quota: int = Field(description="A team's accepted submissions in any 24 hours")


class Challenge(Schema):
    name: str = Field(description="Also the `dataset` of a submission, and of the public board")
    title: str
    url: str
    stage: Literal["upcoming", "open", "paused", "closing", "finished"]
    deadline: datetime
    phases: list[Phase]
    open_phase: str | None
    tasks: list[TaskName]
    accepts: Literal["files", "models"]
    public_share: float
    team_size: int
    final_entries: int = Field(description="For each task")
    final_dataset: str | None = Field(description="The `dataset` of the final board, once that has appeared")


class Challenges(Schema):
    challenges: list[Challenge]


class Invitation(Schema):
    id: int
    team: str


class ChallengeInFull(Challenge):
    description: str = Field(description="Its rules, in Markdown")
    team: str | None = Field(description="The name of yours")
    invitations: list[Invitation] = Field(description="Those that you can accept")


class TeamEntry(Schema):
    id: str
    task: TaskName
    method: str
    owner: str
    created_at: datetime
    status: Literal["queued", "running", "scored", "failed"]
    ranking_value: float | None = Field(description="On the public part")
    picked: bool
    final: bool = Field(description="Whether it is a final entry, or would be if the challenge closed now")


class Team(Schema):
    name: str
    challenge: str
    members: list[str]
    invited: list[str]
    quota_remaining: int
    disqualified_for: str | None
    entries: list[TeamEntry] = Field(description="The newest first")


class NewName(Schema):
    model_config = ConfigDict(extra="forbid")
    name: str


class Picks(Schema):
    model_config = ConfigDict(extra="forbid")
    ids: list[str] = Field(max_length=500, description="Of entries, for all tasks")
