"""Printing: results go to standard output, and all else to standard error."""

import json
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING
from unicodedata import east_asian_width

import click

if TYPE_CHECKING:
    from ssdd_eval import Dataset


def printable(text: str) -> str:
    """Without control characters, by which another user's text could command the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def print_warning(message: str) -> None:
    """A message of the evaluator or the site, with its options named as flags."""
    from ssdd_eval import with_flags

    click.secho(printable(with_flags(message)), fg="yellow")


def percent(value: float | None, sign: str = "") -> str:
    if value is None:
        return "-"
    rounded = round(100 * value, 1)
    return f"{rounded:{sign}.1f}" if rounded else "0.0"  # never -0.0


def interval(bounds: Sequence[float] | None, sign: str = "") -> str:
    return "-" if bounds is None else f"[{percent(bounds[0], sign)}, {percent(bounds[1], sign)}]"


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2))


def print_table(columns: dict[str, list[str]], left: Sequence[str]) -> None:
    """The columns named in `left` are text; the others are numbers."""
    padded = []
    for heading, cells in columns.items():
        texts = [printable(cell) for cell in (heading, *cells)]
        width = max(map(_columns_taken, texts))
        pad = str.ljust if heading in left else str.rjust
        padded.append([pad(text, width + len(text) - _columns_taken(text)) for text in texts])
    for number, row in enumerate(zip(*padded, strict=True)):
        click.secho("  ".join(row).rstrip(), bold=number == 0)


def _columns_taken(text: str) -> int:
    return len(text) + sum(east_asian_width(character) in "WF" for character in text)


def print_notes(dataset: "Dataset", task: str) -> None:
    for note in dataset.notes_on(task):
        click.echo(f"Note: {note}", err=True)
