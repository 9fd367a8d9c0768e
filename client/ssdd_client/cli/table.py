"""The command that makes a paper's table."""

import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from . import options
from .output import json_text, print_warning
from .rows import ROW_HELP, load_rows, row_arguments

FORMATS = {".txt": "text", ".md": "markdown", ".csv": "csv", ".tex": "latex"}  # by a file's suffix
TEXT_WIDTH = 345  # the evaluator's own would cost `--help` the import of NumPy; a test keeps them equal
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
@click.option("--title", metavar="TEXT", help="The first sentence of the caption.")
@click.option(
    "--width",
    type=click.IntRange(100),
    default=TEXT_WIDTH,
    metavar="POINTS",
    help=f"For LaTeX: the width of the paper's text, such as 516 for IEEE. Default: {TEXT_WIDTH}.",
)
@click.option(
    "--format", type=click.Choice(list(FORMATS.values())), help="Default: by the suffix of --out, or text."
)
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Write it to this file.")
@options.as_json
def table(
    task: str,
    columns: str | None,
    against: str | None,
    title: str | None,
    width: int,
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
    if out and any(out.resolve() == Path(run.source).resolve() for method in methods for run in method.runs):
        raise click.BadParameter("it is one of the prediction files.", param_hint="--out")
    state_costs(methods, stated)
    made = make_table(TASKS[task], methods, columns, against, title)
    for warning in made.warnings:
        print_warning(f"Warning: {warning}", err=True)
    writers: dict[str, Callable[[], str]] = {
        "text": made.text,
        "markdown": made.markdown,
        "csv": made.csv,
        "latex": lambda: made.latex(width, label=f"tab:{out.stem}" if out else ""),
        "json": lambda: json_text(made.to_dict()) + "\n",
    }
    written = writers[format]().encode(errors="replace")
    if out:
        out.write_bytes(written)
    elif format == "text" and sys.stdout.isatty():
        click.echo(made.text(shutil.get_terminal_size().columns, bold=True), nl=False)
    else:  # as bytes, so that a redirected file is UTF-8 on every system
        click.echo(written, nl=False)


def _format_of(out: Path) -> str:
    if (suffix := out.suffix.lower()) not in FORMATS:
        raise click.BadParameter(
            f"end it with {', '.join(FORMATS)}, or give --format or --json.", param_hint="--out"
        )
    return FORMATS[suffix]
