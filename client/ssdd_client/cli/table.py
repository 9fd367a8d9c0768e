"""The command that makes a paper's table."""

import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import options
from .output import json_text, print_warning
from .rows import ROW_HELP, load_rows, row_arguments

if TYPE_CHECKING:
    from ssdd_eval.present.method_table import Table

FORMATS = {".txt": "text", ".md": "markdown", ".csv": "csv", ".tex": "latex"}  # by a file's suffix
COSTS = {
    "parameters": "A row's parameters, in millions.",
    "gflops": "Its GFLOPs.",
    "fps": "Its images a second.",
}


def _costs_by_row(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, float]:
    try:
        return {name.strip(): float(number) for name, number in (each.rsplit("=", 1) for each in given)}
    except ValueError:
        raise click.BadParameter("write it as NAME=NUMBER, with the name of a row.") from None


costs = options.together(
    *(
        click.option(f"--{key}", multiple=True, metavar="NAME=NUMBER", callback=_costs_by_row, help=help)
        for key, help in COSTS.items()
    )
)


@click.command(epilog=ROW_HELP)
@row_arguments
@click.option(
    "--columns",
    metavar="LIST",
    help="Such as all.AP,inshore.AP50,fps. Default: the task's usual table, and the costs that are stated.",
)
@click.option("--against", metavar="NAME", help="Test each row's difference from this row.")
@costs
@click.option(
    "--format", type=click.Choice(list(FORMATS.values())), help="Default: by the suffix of --out, or text."
)
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Write it to this file.")
@options.as_json
def table(
    task: str,
    columns: str | None,
    against: str | None,
    format: str | None,
    out: Path | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Make a table of methods, with the mean and the spread of their seeds."""
    from ssdd_eval import TASKS
    from ssdd_eval.present.method_table import make_table
    from ssdd_eval.present.paper_table import state_costs

    format = "json" if as_json else format or (_format_of(out) if out else "text")
    stated: dict[str, dict[str, float]] = {}
    for key in COSTS:
        for name, value in given.pop(key).items():
            stated.setdefault(name, {})[key] = value

    methods, _ = load_rows(task=task, **given)
    state_costs(methods, stated)
    made = make_table(TASKS[task], methods, columns, against)
    for warning in made.warnings:
        print_warning(f"Warning: {warning}", err=True)
    if out:
        out.write_bytes(_written(made, format).encode(errors="replace"))
    elif format == "text" and sys.stdout.isatty():
        click.echo(made.text(shutil.get_terminal_size().columns, bold=True), nl=False)
    else:  # as bytes, so that a redirected file is UTF-8 on every system
        click.echo(_written(made, format).encode(errors="replace"), nl=False)


def _format_of(out: Path) -> str:
    if (suffix := out.suffix.lower()) not in FORMATS:
        raise click.BadParameter(
            f"end it with {', '.join(FORMATS)}, or give --format or --json.", param_hint="--out"
        )
    return FORMATS[suffix]


def _written(made: "Table", format: str) -> str:
    if format == "json":
        return json_text(made.to_dict()) + "\n"
    return {"text": made.text, "markdown": made.markdown, "csv": made.csv, "latex": made.latex}[format]()
