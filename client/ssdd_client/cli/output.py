"""Printing: results go to standard output, and all else to standard error."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from ssdd_eval.present.tables import Column
    from ssdd_eval.tasks import Task


def echo(line: str, *, err: bool = False, colour: str | None = None) -> None:
    """For a line that holds a user's or a site's text, which must not command the terminal."""
    from ssdd_eval.present.tables import printable

    click.secho(printable(line), err=err, fg=colour)


def print_warning(message: str) -> None:
    """A message of the evaluator or the site, with its options named as flags."""
    from ssdd_eval.options import with_flags

    echo(with_flags(message), colour="yellow")


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2))


def print_table(columns: Sequence["Column"]) -> None:
    from ssdd_eval.present.tables import text_lines

    headings, *rows = text_lines(columns)
    click.secho(headings, bold=True)
    for row in rows:
        click.echo(row)


def print_report(report: dict[str, Any]) -> None:
    from ssdd_eval.present.tables import report_tables

    task = task_of_site(report["task"])
    echo(f"{report['dataset']}, {task.name}. Scores in percent.")
    _print_reading(report)
    for table in report_tables(report):
        click.echo()
        print_table(table)


def print_comparison(comparison: dict[str, Any], file_a: Path, file_b: Path) -> None:
    from ssdd_eval.present.tables import comparison_table

    for key, file in (("a", file_a), ("b", file_b)):
        echo(f"{key.upper()}: {click.format_filename(file)}")
        _print_reading(comparison[key])
    click.echo()
    print_table(comparison_table(comparison))


def task_of_site(name: str) -> "Task":
    """The task that a site's answer names. The site may be newer than this command."""
    from ssdd_eval import TASKS

    from ..errors import ClientError

    if name not in TASKS:
        raise ClientError(f"This version of ssdd does not know the task {name}. Upgrade it, or add --json.")
    return TASKS[name]


def _print_reading(report: dict[str, Any]) -> None:
    echo(f"Read as: {report['read_as']}")
    for warning in report["warnings"]:
        print_warning(f"Warning: {warning}")
