"""The options that several commands share."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import msgspec

from ssdd_client.cli.options import together

from ..config import SIZES, Config, for_fine_tuning
from ..files import SHIPPED_WEIGHTS, WEIGHTS_FILE, shipped_weights

if TYPE_CHECKING:
    from ssdd_eval import Dataset

FOLDER = click.Path(file_okay=False, path_type=Path)
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def weights(purpose: str) -> Any:
    help = f"A run's folder, a file of weights, or the shipped {' or '.join(SHIPPED_WEIGHTS)}. {purpose}"
    return click.option("--weights", metavar="WEIGHTS", callback=_weights_file, help=help)


def _weights_file(context: click.Context, option: click.Parameter, value: str | None) -> Path | None:
    if value is None:
        return None
    path = Path(value)
    if (path / WEIGHTS_FILE).is_file():
        return path / WEIGHTS_FILE
    if value in SHIPPED_WEIGHTS and not path.is_file():
        return shipped_weights(value)
    click.Path(exists=True).convert(value, option, context)
    return path / WEIGHTS_FILE if path.is_dir() else path


tta = click.option("--tta", is_flag=True, help="Merge three zooms, and take the second look twice.")
boxes_only = click.option(
    "--boxes-only", is_flag=True, help="Leave out the second look: the paper's detector."
)
data = together(
    click.option(
        "--data",
        type=click.Path(path_type=Path),
        envvar="SSDD_DATA",
        help="The dataset: its folder, the parent, or a zip. Default: $SSDD_DATA.",
    ),
    click.option("--name", metavar="NAME", help="Load it as another dataset than SSDD."),
)
hardware = together(
    click.option("--device", type=click.Choice(["auto", "cpu", "cuda"]), default="auto", show_default=True),
    click.option("--threads", type=click.IntRange(1), help="CPU threads. Default: one for each core."),
)
detector = together(
    weights("Default: nano."),
    click.option("--cfar", is_flag=True, help="Use CFAR, which needs no weights."),
    tta,
    boxes_only,
)
settings = together(
    click.option("--size", type=click.Choice(list(SIZES)), help="Default: nano."),
    click.option("--config", type=FILE, help="JSON settings over the size's, such as a run's config.json."),
    click.option("--set", "changes", multiple=True, metavar="KEY=VALUE", help="Change a setting: s2d=false."),
    click.option("--steps", type=int, help="The budget in steps."),
    click.option("--minutes", type=float, help="The budget in minutes of training."),
    click.option("--seed", type=int, help="Default: 0."),
    click.option(
        "--holdout", type=float, help="Score on this share of the training images, and train on the rest."
    ),
)


def load(data: Path | None, name: str | None) -> Dataset:
    from ssdd_eval import load_dataset

    if data is None:
        raise click.UsageError("Give --data, or set SSDD_DATA.")
    return load_dataset(data, name)


def make_config(
    size: str | None, config: Path | None, changes: tuple[str, ...], start: Config | None = None, **named: Any
) -> Config:
    """The size's settings or those for fine-tuning `start`, then the file's, then the command line's."""
    if named["steps"] is not None and named["minutes"] is not None:
        raise click.UsageError("Give --steps or --minutes, not both.")
    if size and start:
        raise click.UsageError("The weights have their own size: leave out --size.")
    try:
        values = msgspec.to_builtins(for_fine_tuning(start) if start else SIZES[size or "nano"])
        if config:
            values |= msgspec.json.decode(config.read_text("utf-8-sig", "replace"), type=dict)
        values |= dict(map(_setting, changes))
        values |= {key: value for key, value in named.items() if value is not None}
        return msgspec.convert(values | ({"minutes": None} if named["steps"] else {}), Config)
    except msgspec.DecodeError as error:
        raise click.UsageError(f"The settings cannot be used: {error}.") from None


def _setting(change: str) -> tuple[str, Any]:
    key, _, value = change.partition("=")
    try:
        return key, json.loads(value.lower())
    except ValueError:
        return key, value
