"""The commands on one's own submissions."""

from typing import TYPE_CHECKING

import click

from . import options
from .output import percent, print_json, print_table, print_warning, printable
from .reports import print_report

if TYPE_CHECKING:
    from ..submission import Submission

one_entry = options.together(click.argument("id"), options.url, options.as_json)


@click.command("list")
@options.url
@options.as_json
def list_entries(url: str | None, as_json: bool) -> None:
    """List your submissions, newest first."""
    entries = options.connect(url).submissions()
    if as_json:
        print_json([entry.to_dict() for entry in entries])
        return
    columns = {
        "id": [entry.id for entry in entries],
        "date": [entry.created_at[:10] for entry in entries],
        "board": [f"{entry.dataset}/{entry.task}" for entry in entries],
        "status": [entry.status for entry in entries],
        "shown": [_visibility(entry) for entry in entries],
        "AP": [percent(entry.AP) for entry in entries],
        "method": [entry.method for entry in entries],
    }
    print_table(columns, left=[heading for heading in columns if heading != "AP"])


@click.command()
@one_entry
def show(id: str, url: str | None, as_json: bool) -> None:
    """Print a submission's status and scores."""
    print_entry(options.connect(url).submission(id), as_json)


@click.command()
@one_entry
def publish(id: str, url: str | None, as_json: bool) -> None:
    """Put a submission on the public board."""
    print_entry(options.connect(url).publish(id), as_json, scores=False)


@click.command()
@one_entry
def unpublish(id: str, url: str | None, as_json: bool) -> None:
    """Make a submission private again."""
    print_entry(options.connect(url).unpublish(id), as_json, scores=False)


@click.command()
@one_entry
@click.option("--yes", is_flag=True, help="Do not ask first.")
def delete(id: str, url: str | None, as_json: bool, yes: bool) -> None:
    """Delete a submission and its file. This gives no quota back."""
    client = options.connect(url)
    entry = client.submission(id)
    if not yes:
        click.confirm(f"Delete {printable(entry.method)} ({entry.task}) for good?", abort=True, err=True)
    client.delete(entry)
    if as_json:
        print_json({"id": entry.id, "deleted": True})
    else:
        click.echo(printable(f"Deleted {entry.id}."))


def print_entry(entry: "Submission", as_json: bool, scores: bool = True) -> None:
    if as_json:
        print_json(entry.to_dict())
        return
    if scores and entry.report:
        print_report(entry.report)
        click.echo()
    click.echo(printable(f"{entry.method} is {entry.status} and {_visibility(entry)}: {entry.url}"))
    for reason in filter(None, (entry.error, entry.hold_reason)):
        print_warning(reason)
    if entry.review_note and entry.review_note not in (entry.hold_reason or ""):
        click.echo(printable(f"From the site's staff: {entry.review_note}"))


def _visibility(entry: "Submission") -> str:
    return "private" if not entry.public else entry.hold if entry.hold_reason else "public"
