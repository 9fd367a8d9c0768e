"""The options that several commands share."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import msgspec

from ssdd_client.cli.options import together

from ..config import SIZES, Config

if TYPE_CHECKING:
    from ssdd_eval import Dataset

FOLDER = click.Path(file_okay=False, path_type=Path)
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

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
    click.option(
        "--weights",
        type=click.Path(exists=True, path_type=Path),
        help="A run's folder, or its weights. Default: the shipped nano weights.",
    ),
    click.option("--cfar", is_flag=True, help="Use CFAR, which also gives rotated boxes and masks."),
    click.option("--tta", is_flag=True, help="Merge the boxes found at three zooms."),
)
settings = together(
    click.option("--size", type=click.Choice(list(SIZES)), default="nano", show_default=True),
    click.option("--config", type=FILE, help="JSON settings over the size's, such as a run's config.json."),
    click.option("--set", "changes", multiple=True, metavar="KEY=VALUE", help="Change a setting: s2d=false."),
    click.option("--steps", type=int, help="The budget in steps."),
    click.option("--minutes", type=float, help="The budget in minutes of training."),
    click.option("--seed", type=int, help="Default: 0."),
    click.option(
        "--holdout", type=float, help="Score on this share of the training images, and train on the rest."
    ),
)


def load(data: Path | None, name: str | None) -> "Dataset":
    from ssdd_eval import load_dataset

    if data is None:
        raise click.UsageError("Give --data, or set SSDD_DATA.")
    return load_dataset(data, name)


def make_config(size: str, config: Path | None, changes: tuple[str, ...], **named: Any) -> Config:
    """The size's settings, then the file's, then those on the command line."""
    if named["steps"] is not None and named["minutes"] is not None:
        raise click.UsageError("Give --steps or --minutes, not both.")
    try:
        values = msgspec.to_builtins(SIZES[size])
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
