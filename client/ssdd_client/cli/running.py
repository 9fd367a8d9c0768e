"""The command that runs a model on this machine."""

import sys
from pathlib import Path
from typing import Any

import click

from . import options
from .offline import load_given_split, split_options
from .output import echo, print_json


@click.command("run")
@click.argument("model", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@options.task
@split_options
@click.option(
    "--out",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    required=True,
    help="The prediction file to write, such as predictions.json.",
)
@click.option(
    "--threshold",
    type=float,
    metavar="SCORE",
    help="Where probabilities are cut, if the model gives one mask for the whole image. Default: 0.5.",
)
@click.option(
    "--cores", type=click.IntRange(1), metavar="N", help="Images at once. Default: the cores, up to 8."
)
@options.data
@options.as_json
def run_model(model: Path, task: str, out: Path, as_json: bool, **given: Any) -> None:
    """Run an ONNX model on the test images, as a site does, and measure its cost."""
    from ssdd_eval import running

    if out.exists() and out.samefile(model):
        raise click.UsageError("--out names the model itself.")
    dataset, settings = load_given_split(task, **given)
    if dataset.labels_hidden and not any(map(dataset.has_image, dataset.test_images.names)):
        raise click.UsageError("This download has no test images. Try the model with --split val.")
    out.parent.mkdir(parents=True, exist_ok=True)
    images = len(dataset.test_images.names)
    with click.progressbar(
        length=images, label="Running", show_pos=True, file=sys.stderr, hidden=not sys.stderr.isatty()
    ) as bar:
        run = running.run_model(model, dataset, task, progress=lambda: bar.update(1), **settings)
    out.write_bytes(run.predictions)
    if as_json:
        facts = {"file": str(out.resolve()), "task": task, "images": images, "run_as": run.run_as}
        print_json(facts | {"cost": run.cost.to_dict()})
        return
    cost = run.cost
    echo(f"Run as: {run.run_as}")
    echo(
        f"Cost: {cost.parameters:.2f} M parameters, {cost.gflops:.2f} GFLOPs, "
        f"{cost.milliseconds:.1f} ms an image (on one thread, scaled)"
    )
    echo(f"Wrote the predictions for {images:,} images to {click.format_filename(out)}")
