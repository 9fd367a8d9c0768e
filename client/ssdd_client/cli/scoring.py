"""The commands that score on this machine."""

from pathlib import Path
from typing import Any

import click

from . import options
from .output import print_json, print_notes
from .reports import print_comparison, print_report


@click.command()
@click.argument("file", type=options.EXISTING)
@options.task
@options.reading
@options.data
@options.as_json
def score(
    file: Path,
    task: str,
    box_format: str | None,
    angle: str | None,
    id_map: Path | None,
    as_json: bool,
    **data: Any,
) -> None:
    """Score a prediction file or label folder, with no server."""
    import ssdd_eval

    dataset = options.load(**data)
    print_notes(dataset, task)
    report = ssdd_eval.evaluate(file, dataset, task, box_format=box_format, angle=angle, id_map=id_map)
    (print_json if as_json else print_report)(report.to_dict())


@click.command()
@click.argument("file_a", type=options.EXISTING)
@click.argument("file_b", type=options.EXISTING)
@options.task
@options.reading
@options.data
@options.as_json
def compare(
    file_a: Path,
    file_b: Path,
    task: str,
    box_format: str | None,
    angle: str | None,
    id_map: Path | None,
    as_json: bool,
    **data: Any,
) -> None:
    """Tell whether the difference in AP between two files is real."""
    import ssdd_eval

    dataset = options.load(**data)
    print_notes(dataset, task)
    comparison = ssdd_eval.compare(
        file_a, file_b, dataset, task, box_format=box_format, angle=angle, id_map=id_map
    )
    if as_json:
        print_json(comparison.to_dict())
    else:
        print_comparison(comparison.to_dict(), file_a, file_b)
