"""The commands for taking part in a challenge."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import options
from .entries import result_text
from .output import echo, print_json, print_table, print_warning

if TYPE_CHECKING:
    from ..challenge import Team

one_challenge = options.together(click.argument("challenge"), options.url, options.as_json)


@click.command("challenges")
@click.argument("challenge", required=False)
@options.url
@options.as_json
def show_challenges(challenge: str | None, url: str | None, as_json: bool) -> None:
    """List the site's challenges, or print one with its rules."""
    from ssdd_eval.present.tables import Column

    client = options.connect(url)
    found: Any = client.challenge(challenge).info() if challenge else client.challenges()
    if as_json:
        print_json(found)
    elif challenge:
        _print_challenge(found)
    else:
        columns = [
            Column(key, [one[key] for one in found], is_text=True) for key in ("name", "title", "stage")
        ]
        print_table([*columns, Column("deadline", [_time(one["deadline"]) for one in found], is_text=True)])


@click.command()
@one_challenge
def join(challenge: str, url: str | None, as_json: bool) -> None:
    """Accept a challenge's rules, and make a team of one."""
    _print_team(options.connect(url).challenge(challenge).join(), as_json)


@click.command()
@one_challenge
@click.option("--accept", metavar="TEAM", help="Join the team that invited you. This accepts the rules.")
@click.option("--decline", metavar="TEAM", help="Turn down its invitation.")
@click.option("--rename", metavar="NAME", help="The name that the boards show.")
@click.option("--invite", metavar="USERNAME", help="Invite a user of the site.")
@click.option("--withdraw", metavar="USERNAME", help="Take back an invitation.")
@click.option("--leave", is_flag=True, help="Your entries stay with the team.")
def team(challenge: str, url: str | None, as_json: bool, leave: bool, **changes: str | None) -> None:
    """Print your team in a challenge, or change it."""
    given = {action: name for action, name in changes.items() if name is not None}
    if len(given) + leave > 1:
        raise click.UsageError("Make one change at a time.")
    remote = options.connect(url).challenge(challenge)
    for action, name in given.items():
        getattr(remote, action)(name)
    if leave:
        remote.leave()
    if not (leave or "decline" in given) or remote.info()["team"]:
        _print_team(remote.team(), as_json)
    elif as_json:
        print_json(None)
    else:
        echo(f"You have no team in {challenge}.")


@click.command()
@one_challenge
@click.argument("ids", nargs=-1, metavar="ID…")
@click.option("--none", is_flag=True, help="Take back all picks, so that your best entries count.")
def pick(challenge: str, ids: tuple[str, ...], none: bool, url: str | None, as_json: bool) -> None:
    """Pick your team's final entries, in place of its earlier picks."""
    if bool(ids) == none:
        raise click.UsageError("Give the entries' ids, or --none.")
    _print_team(options.connect(url).challenge(challenge).pick(*ids), as_json)


@click.command()
@click.argument("dataset")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Default: DATASET.zip.")
@options.url
@options.as_json
def download(dataset: str, out: Path | None, url: str | None, as_json: bool) -> None:
    """Download the data of a challenge, or of a dataset with hidden labels."""
    from ..client import Client

    file = Client(url).download(dataset, out)
    if as_json:
        print_json({"file": str(file)})
    else:
        echo(f"Wrote {file}.")


def _print_challenge(info: dict[str, Any]) -> None:
    echo(f"{info['title']} ({info['stage']}): {info['url']}")
    echo(
        f"It takes {info['accepts']} for {', '.join(info['tasks'])}. "
        f"Team size: {info['team_size']}. Final entries for each task: {info['final_entries']}."
    )
    for phase in info["phases"]:
        times = f"{_time(phase['opens'])} to {_time(phase['closes'])}"
        echo(f"{phase['name']}: {times}, {phase['daily_quota']} a day")
    if info["final_dataset"]:
        echo(f"Final board: ssdd leaderboard --dataset {info['final_dataset']} --task {info['tasks'][0]}")
    if info["team"]:
        echo(f"Your team: {info['team']}")
    for invitation in info["invitations"]:
        echo(f"You are invited by the team {invitation['team']}.")
    for line in info["description"] and ["", *info["description"].splitlines()]:
        echo(line)


def _print_team(team: Team, as_json: bool) -> None:
    import msgspec

    from ssdd_eval.present.tables import Column

    if as_json:
        print_json(msgspec.structs.asdict(team))
        return
    echo(f"Team {team.name} in {team.challenge}: {', '.join(team.members)}.")
    if team.invited:
        echo(f"Invited: {', '.join(team.invited)}.")
    if team.disqualified_for:
        print_warning(f"Disqualified: {team.disqualified_for}")
    echo(f"Submissions left now: {team.quota_remaining}.")
    if entries := team.entries:
        click.echo()
        keys = ("id", "task", "owner", "method", "status")
        finals = [("picked" if one["picked"] else "yes") if one["final"] else "" for one in entries]
        print_table(
            [
                *(Column(key, [one[key] for one in entries], is_text=True) for key in keys),
                Column("public part", [result_text(one["task"], one["ranking_value"]) for one in entries]),
                Column("final", finals, is_text=True),
            ]
        )


def _time(iso_utc: str) -> str:
    return f"{iso_utc[:16].replace('T', ' ')} UTC"
