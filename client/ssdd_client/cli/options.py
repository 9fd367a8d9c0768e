"""The options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from ..client import Client

# The evaluator's own lists would cost `--help` the import of NumPy. A test keeps them equal.
TASKS = ("bbox", "rbox", "segm", "semantic")
BOX_FORMATS = ("xywh", "xyxy", "cxcywh")
ANGLES = ("rad-cw", "rad-ccw", "deg-cw", "deg-ccw")

EXISTING = click.Path(exists=True, path_type=Path)
Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def together(*options: Decorator) -> Decorator:
    """Several options as one decorator."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


task = click.option(
    "--task",
    type=click.Choice(TASKS),
    required=True,
    help="Boxes, rotated boxes, a mask for each ship, or a mask for each image.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
url = click.option("--url", metavar="URL", help="The site. Default: $SSDD_URL, or the latest login's.")
dataset = click.option(
    "--dataset", metavar="NAME", help="A dataset or a challenge. Default: the site's first dataset."
)
reading = together(
    click.option("--box-format", type=click.Choice(BOX_FORMATS), help="What a box's four numbers are."),
    click.option("--angle", type=click.Choice(ANGLES), help="Unit and direction of a rotated box's angle."),
    click.option(
        "--id-map",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="The COCO annotation file whose image ids and sizes the predictions use.",
    ),
    click.option(
        "--threshold",
        type=float,
        metavar="SCORE",
        help="The score at which precision, recall, F1 and errors are counted. Default: the best F1's. "
        "For semantic, the lowest score of the instance masks that are joined. Default: 0.5.",
    ),
)


def data_options(required: bool) -> Decorator:
    return together(
        click.option(
            "--data",
            type=click.Path(path_type=Path),
            envvar="SSDD_DATA",
            required=required,
            help="The dataset: its folder, the parent, or a zip. Default: $SSDD_DATA.",
        ),
        click.option("--name", metavar="NAME", help="Load it as another dataset than SSDD."),
        click.option(
            "--correction", metavar="TEXT", help="Load it as SSDD with changed labels: say what changed."
        ),
        click.option(
            "--subset", multiple=True, metavar="NAME=FILE", help="Add or replace a subset: one image a line."
        ),
        click.option("--category", metavar="NAME", help="The class to score, in a set that labels several."),
        click.option(
            "--max-detections",
            type=int,
            metavar="N",
            help="How many of each image's best detections count. Default: 100.",
        ),
    )


data = data_options(required=True)


def connect(url: str | None, token: str | None = None) -> Client:
    """For a quick question, which somebody is waiting on and can ask again."""
    from ..client import Client

    return Client(url, token, patience=2)
