"""The command that tests two methods against each other on every subset."""

from typing import Any

import click

from . import options
from .output import echo, print_json, print_reading, print_table, print_warning
from .rows import ROW_HELP, load_rows, row_options


@click.command(epilog=f"A and B are each a ROW. {ROW_HELP}")
@click.argument("a")
@click.argument("b")
@row_options
@options.as_json
def compare(a: str, b: str, task: str, as_json: bool, **given: Any) -> None:
    """Tell whether the difference between two methods' scores is real."""
    from ssdd_eval import TASKS
    from ssdd_eval.present.captions import SPREAD
    from ssdd_eval.present.comparison import compare_methods, comparison_table
    from ssdd_eval.present.methods import repeat_warnings

    methods, _ = load_rows([a, b], task, one_method_each=True, with_intervals=as_json, **given)
    comparison = compare_methods(TASKS[task], *methods)
    for warning in repeat_warnings(methods):
        print_warning(f"Warning: {warning}", err=True)
    if as_json:
        print_json(comparison)
        return
    for side, method in zip("AB", methods, strict=True):
        if len(method.runs) > 1:
            echo(f"{side}: {method.name}, {len(method.runs)} runs")
        for run in method.runs:
            echo(f"{side}: {run.source}")
            print_reading(run.report)
    click.echo()
    print_table(comparison_table(comparison))
    if any(len(method.runs) > 1 for method in methods):
        click.echo(f"\n{SPREAD}")
