"""The commands that need the dataset, and no site."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import options
from .output import echo, print_json, print_report

if TYPE_CHECKING:
    from ssdd_eval import Dataset


def val_option(meaning: str) -> options.Decorator:
    default = "Default: the dataset's own validation images, or else 0.1."
    return click.option("--val", type=float, metavar="SHARE", help=f"{meaning} {default}")


split_options = options.together(
    click.option(
        "--split",
        type=click.Choice(["test", "val"]),
        default="test",
        help="val is the training images that `ssdd export` holds out. Default: test.",
    ),
    val_option("With --split val: the share that you gave to `ssdd export`."),
)


@click.command()
@click.argument("file", type=options.EXISTING)
@options.task
@split_options
@options.reading
@options.data
@options.as_json
def score(file: Path, task: str, as_json: bool, **given: Any) -> None:
    """Score a prediction file or folder, with no server."""
    from ssdd_eval import evaluate

    dataset, reading = load_given_split(task, **given)
    report = evaluate(file, dataset, task, **reading).to_dict()
    if as_json:
        print_json(report)
    else:
        print_report(report)


@click.command()
@click.argument("out", type=click.Path(path_type=Path))
@options.task
@click.option(
    "--format",
    metavar="NAME",
    required=True,
    help="The layout to write: coco, yolo, dota or voc, or png for semantic.",
)
@val_option("The share of the training images to hold out for validation; 0 trains on all.")
@options.data
@options.as_json
def export(out: Path, task: str, format: str, val: float | None, as_json: bool, **given: Any) -> None:
    """Write the official split, images and labels for training."""
    from ssdd_eval import TASKS
    from ssdd_eval.datasets.validation import validation_names

    dataset, _ = load_given_dataset(task, **given)
    TASKS[task].export(dataset, out, format, val)
    held_out = len(validation_names(dataset, val))
    counts = {"train": len(dataset.train.names) - held_out, "val": held_out, "test": len(dataset.test.names)}
    if not dataset.has_test_labels:
        echo(
            "Note: The test labels are hidden. If the test images are secret, they are only listed.", err=True
        )
    if as_json:
        print_json({"folder": str(out.resolve()), "task": task, "format": format, **counts})
    else:
        images = "{train} training, {val} validation and {test} test images".format_map(counts)
        echo(f"Wrote {images} to {click.format_filename(out)}")


def load_given_split(
    task: str, split: str, val: float | None, **given: Any
) -> tuple[Dataset, dict[str, Any]]:
    """As `load_given_dataset`, for a command that has `split_options`."""
    from ssdd_eval.datasets.validation import validation_set

    if val is not None and split != "val":
        raise click.UsageError("--val needs --split val.")
    dataset, others = load_given_dataset(task, **given)
    if split == "val":
        dataset = validation_set(dataset, val)
        echo(f"Note: The test split below is the {len(dataset.test.names):,} validation images.", err=True)
    return dataset, others


def load_given_dataset(
    task: str,
    data: Path,
    name: str | None,
    correction: str | None,
    subset: tuple[str, ...],
    category: str | None,
    max_detections: int | None,
    **others: Any,
) -> tuple[Dataset, dict[str, Any]]:
    """The dataset that `options.data` describes, and the other options. Prints its notes on the task."""
    from ssdd_eval import load_dataset
    from ssdd_eval.tasks import find_task

    if not all("=" in given for given in subset):
        raise click.BadParameter("write it as NAME=FILE.", param_hint="--subset")
    subsets = dict(given.split("=", 1) for given in subset)
    dataset = load_dataset(
        data, name, correction=correction, subsets=subsets, category=category, max_detections=max_detections
    )
    for note in find_task(task, dataset).notes(dataset):
        echo(f"Note: {note}", err=True)
    return dataset, others
