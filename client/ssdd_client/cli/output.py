"""Printing: results go to standard output, and all else to standard error."""

import json
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from ssdd_eval.present.tables import Column
    from ssdd_eval.tasks import Task


def echo(line: str, *, err: bool = False, colour: str | None = None) -> None:
    """For a line that holds a user's or a site's text, which must not command the terminal."""
    from ssdd_eval.present.tables import printable

    click.secho(printable(line), err=err, fg=colour)


def print_warning(message: str, *, err: bool = False) -> None:
    """A message of the evaluator or the site, with its options named as flags."""
    from ssdd_eval.options import with_flags

    echo(with_flags(message), err=err, colour="yellow")


def json_text(value: object) -> str:
    return json.dumps(value, indent=2)


def print_json(value: object) -> None:
    click.echo(json_text(value))


def print_table(columns: Sequence[Column]) -> None:
    from ssdd_eval.present.tables import text_lines

    headings, *rows = text_lines(columns)
    click.secho(headings, bold=True)
    for row in rows:
        click.echo(row)


def print_report(report: dict[str, Any]) -> None:
    from ssdd_eval.present.tables import report_tables

    task = task_of_site(report["task"])
    echo(f"{report['dataset']}, {task.name}. Scores in percent.")
    print_reading(report)
    for table in report_tables(report):
        click.echo()
        print_table(table)


def task_of_site(name: str) -> Task:
    """The task that a site's answer names. The site may be newer than this command."""
    from ssdd_eval import TASKS

    from ..errors import ClientError

    if name not in TASKS:
        raise ClientError(f"This version of ssdd does not know the task {name}. Upgrade it, or add --json.")
    return TASKS[name]


def print_reading(report: Mapping[str, Any]) -> None:
    echo(f"Read as: {report['read_as']}")
    for warning in report["warnings"]:
        print_warning(f"Warning: {warning}")
