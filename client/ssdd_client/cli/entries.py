"""The commands on one's own submissions."""

from typing import TYPE_CHECKING, Any

import click

from . import options
from .output import echo, print_json, print_report, print_table, print_warning, task_of_site

if TYPE_CHECKING:
    from ..submission import Submission

one_entry = options.together(click.argument("id"), options.url, options.as_json)


@click.command("list")
@options.url
@options.as_json
def list_entries(url: str | None, as_json: bool) -> None:
    """List your submissions, newest first."""
    from ssdd_eval.present.tables import Column

    entries = options.connect(url).submissions()
    if as_json:
        print_json([entry.to_dict() for entry in entries])
        return
    columns = [
        Column("id", [entry.id for entry in entries], is_text=True),
        Column("date", [entry.created_at[:10] for entry in entries], is_text=True),
        Column("board", [f"{entry.dataset}/{entry.task}" for entry in entries], is_text=True),
        Column("status", [entry.status for entry in entries], is_text=True),
        Column("shown", [_visibility(entry) for entry in entries], is_text=True),
        Column("result", [result_text(entry.task, entry.ranking_value) for entry in entries]),
        Column("method", [entry.method for entry in entries], is_text=True),
    ]
    print_table(columns)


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
    from ssdd_eval.present.tables import printable

    client = options.connect(url)
    entry = client.submission(id)
    if not yes:
        click.confirm(f"Delete {printable(entry.method)} ({entry.task}) for good?", abort=True, err=True)
    client.delete(entry)
    if as_json:
        print_json({"id": entry.id, "deleted": True})
    else:
        echo(f"Deleted {entry.id}.")


def print_entry(entry: Submission, as_json: bool, scores: bool = True) -> None:
    if as_json:
        print_json(entry.to_dict())
        return
    if scores and entry.report:
        print_report(entry.report)
        click.echo()
    echo(f"{entry.method} is {entry.status} and {_visibility(entry)}: {entry.url}")
    if entry.progress:
        echo(progress_text(entry.progress))
    if entry.cost:
        echo(f"{'Verified. ' if entry.verified else ''}The site measured {cost_text(entry.cost)}.")
    for problem in (entry.error, entry.rescore_error, entry.hold_reason):
        if problem:
            print_warning(problem)
    if entry.review_note and entry.review_note not in (entry.hold_reason or ""):
        echo(f"From the site's staff: {entry.review_note}")


def progress_text(progress: dict[str, Any]) -> str:
    match progress:
        case {"stage": "waiting", "ahead": int(ahead)}:
            return f"Waiting for a free worker. Models before it: {ahead}."
        case {"stage": "running", "done": int(done), "total": int(total)} if total:
            return f"Running the model: {done:,} of {total:,} images."
        case {"stage": "scoring"}:
            return "Scoring its predictions."
    return "Starting the model."


def cost_text(cost: dict[str, float | None]) -> str:
    units = {"parameters": "million parameters", "gflops": "GFLOPs", "milliseconds": "ms an image"}
    known = {unit: value for key, unit in units.items() if (value := cost.get(key)) is not None}
    return ", ".join(f"{value:.4g} {unit}" for unit, value in known.items())


def result_text(task: str, ranking_value: float | None) -> str:
    """The ranking metric's name and value, since the entries of one list may be of several tasks."""
    from ssdd_eval.present.notation import TERMINAL

    if ranking_value is None:
        return TERMINAL.missing
    metric = task_of_site(task).ranking_metric
    return f"{TERMINAL.heading(metric)} {TERMINAL.value(metric, ranking_value)}"


def _visibility(entry: Submission) -> str:
    if entry.team and not entry.public:
        return entry.hold if entry.hold_reason else "team only"
    if not entry.public:
        return "private"
    return entry.hold if entry.hold_reason else "public"
