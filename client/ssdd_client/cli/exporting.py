from pathlib import Path
from typing import Any

import click

from . import options
from .output import print_json, print_notes


@click.command()
@click.argument("out", type=click.Path(path_type=Path))
@options.task
@click.option(
    "--format", type=click.Choice(options.EXPORT_FORMATS), required=True, help="The layout to write."
)
@options.data
@options.as_json
def export(out: Path, task: str, format: str, as_json: bool, **data: Any) -> None:
    """Write the official split, images and labels for training."""
    from ssdd_eval.export import export_dataset

    dataset = options.load(**data)
    print_notes(dataset, task)
    export_dataset(dataset, out, task, format)
    train, test = len(dataset.train.names), len(dataset.test.names)
    if as_json:
        print_json(
            {"folder": str(out.resolve()), "task": task, "format": format, "train": train, "test": test}
        )
    else:
        click.echo(
            f"Wrote the labels of {train} training and {test} test images to {click.format_filename(out)}"
        )
