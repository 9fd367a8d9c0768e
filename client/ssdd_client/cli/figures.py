"""The commands that make a paper's figures."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import options
from .output import echo, print_warning
from .rows import ROW_HELP, load_rows, row_arguments

if TYPE_CHECKING:
    from ssdd_eval import Figure
    from ssdd_eval.present.methods import Method

COLUMN_WIDTH = 3.5  # the evaluator's own would cost `--help` the import of NumPy; a test keeps them equal

figure_options = options.together(
    click.option(
        "--out",
        type=click.Path(dir_okay=False, path_type=Path),
        required=True,
        help="The file to write: .pdf, .svg or .png.",
    ),
    click.option(
        "--width",
        type=float,
        default=COLUMN_WIDTH,
        metavar="INCHES",
        help=f"Its width in print. Default: {COLUMN_WIDTH}, one column of a paper.",
    ),
)


def _split(_: click.Context, parameter: click.Parameter, given: str | None) -> list[str]:
    items = [item.strip() for item in (given or "").split(",") if item.strip()]
    if given is not None and not items:
        raise click.BadParameter("it is empty.", param=parameter)
    return items


@click.command(epilog=ROW_HELP)
@row_arguments
@figure_options
@click.option(
    "--on", default="all", metavar="SUBSETS", callback=_split, help="Such as inshore,offshore. Default: all."
)
@click.option(
    "--iou", default="0.5", metavar="LIST", callback=_split, help="Any of 0.5,0.75,mean. Default: 0.5."
)
@click.option("--no-zoom", is_flag=True, help="Start the axes at 0, and enlarge no corner.")
def plot(
    task: str, out: Path, width: float, on: list[str], iou: list[str], no_zoom: bool, **given: Any
) -> None:
    """Plot the methods' precision-recall curves.

    There is a panel for each subset at each IoU. A curve is the mean of a method's runs.
    """
    from ssdd_eval import TASKS
    from ssdd_eval.present.figures import check_can_save, check_has_curves, plot_curves

    check_has_curves(TASKS[task])
    format = check_can_save(out)
    methods, _ = load_rows(task=task, **given)
    figure = plot_curves(TASKS[task], methods, subsets=on, overlaps=iou, width=width, zoom=not no_zoom)
    _write(figure, methods, out, format)


@click.command(epilog=ROW_HELP)
@row_arguments
@figure_options
@click.option("--images", metavar="A,B", callback=_split, help="Draw these test images.")
@click.option("--worst", type=int, metavar="N", help="Draw the N with the most errors. Default: up to 4.")
@click.option("--differences", type=int, metavar="N", help="Draw the N on which two methods differ most.")
@click.option("--on", default="all", metavar="SUBSET", help="Where --worst and --differences choose.")
@click.option("--no-zoom", is_flag=True, help="Show whole images, in place of their ships and errors.")
def draw(task: str, out: Path, on: str, no_zoom: bool, **given: Any) -> None:
    """Draw test images, with the labels beside each method.

    Of a method's runs, the median one is drawn. An entry must be your own, since its file is needed.
    """
    from ssdd_eval import TASKS
    from ssdd_eval.present.figures import check_can_save, draw_images

    format = check_can_save(out)
    choices = {key: given.pop(key) for key in ("images", "worst", "differences", "width")}
    methods, dataset = load_rows(task=task, score_entries=True, **given)
    assert dataset is not None
    figure = draw_images(TASKS[task], dataset, methods, subset=on, zoom=not no_zoom, **choices)
    _write(figure, methods, out, format)


def _write(figure: Figure, methods: list[Method], out: Path, format: str) -> None:
    """Prints the caption alone to standard output."""
    from ssdd_eval.present.methods import warnings_about

    rendering = figure.render(format)
    out.write_bytes(rendering.data)
    for warning in warnings_about(methods) + rendering.warnings:
        print_warning(f"Warning: {warning}", err=True)
    echo(f"Wrote {click.format_filename(out)}, {figure.width:g} inches wide. For its caption:", err=True)
    echo(figure.caption)
