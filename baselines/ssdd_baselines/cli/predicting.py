"""`predict`, `submit` and `export`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ssdd_client.cli import options as client_options
from ssdd_eval import SSDDError
from ssdd_eval.tasks import tasks_of

from ..files import save_results, shipped_weights, write_whole
from . import options

if TYPE_CHECKING:
    from ..detector import Detector
    from ..ships import ShipFinder


@click.command()
@click.argument("images", type=client_options.EXISTING, required=False)
@click.option("--out", type=options.FOLDER, required=True, help="Where to write a file for each task.")
@click.option("--draw", is_flag=True, help="Also write each image with its ships, under drawn/.")
@click.option("--draw-above", default=0.3, show_default=True, help="The least score to draw.")
@click.option(
    "--values",
    type=click.Choice(["auto", "amplitude", "power", "db"]),
    default="auto",
    help="What 16-bit and float pixels measure. Default: db if most are negative, or else amplitude.",
)
@options.data
@options.detector
@options.hardware
def predict(
    images: Path | None,
    out: Path,
    draw: bool,
    draw_above: float,
    values: str,
    data: Path | None,
    name: str | None,
    **choice: Any,
) -> None:
    """Find ships in IMAGES: a folder, an image or a whole scene. Without it, in the dataset's test split."""
    from ..pixels import files_at, files_of_test_split
    from .prediction_pass import PredictionPass

    files = files_at(images, out / "drawn") if images else files_of_test_split(options.load(data, name))
    out.mkdir(parents=True, exist_ok=True)
    prediction_pass = PredictionPass(
        *choose_detector(**choice), values, out / "drawn" if draw else None, draw_above
    )
    prediction_pass.run(files)
    written = save_results(out, prediction_pass.results, prediction_pass.details, prediction_pass.features)
    click.echo(f"Wrote {', '.join(map(str, written))}")
    if unread := prediction_pass.unread:
        raise SSDDError(f"{unread} of {len(files)} images could not be read. The results are of the others.")


@click.command()
@click.option("--method", metavar="NAME", help="The name that the board shows. Default: the detector's.")
@click.option("--public", is_flag=True, help="Put it on the board. By default only you see it.")
@client_options.url
@options.data
@options.detector
@options.hardware
def submit(
    method: str | None, public: bool, url: str | None, data: Path | None, name: str | None, **choice: Any
) -> None:
    """Predict the test split and upload it through the API, with $SSDD_TOKEN or the latest `ssdd login`."""
    from ssdd_client import Client
    from ssdd_client.cli.entries import print_entry

    from ..pixels import files_of_test_split
    from .prediction_pass import PredictionPass

    dataset = options.load(data, name)
    with Client(url) as client:
        prediction_pass = PredictionPass(*choose_detector(**choice))
        prediction_pass.run(files_of_test_split(dataset))
        if prediction_pass.unread:
            raise SSDDError("Nothing was submitted, because an entry needs every test image.")
        details = prediction_pass.details
        details["method"] = method or details["method"]
        for task in tasks_of(dataset).values():
            if (rows := prediction_pass.results.get(task.label_kind)) is None:
                continue
            entry = client.submit(rows, task.name, public=public, dataset=dataset.name, **details)
            print_entry(entry, as_json=False)


@click.command()
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), required=True, help="Such as model.onnx."
)
@options.weights("Default: nano.")
@options.tta
@options.boxes_only
def export(out: Path, weights: Path | None, tta: bool, boxes_only: bool) -> None:
    """Write one ONNX file, from the grey pixels of an image of any size to its ships."""
    from ..exporting import OUTPUTS, as_onnx

    weights = weights or shipped_weights("nano")
    if out.exists() and out.samefile(weights):
        raise click.UsageError("--out names the weights themselves.")
    detector = load_detector(weights, boxes_only, tta, device="cpu", threads=None)
    out.parent.mkdir(parents=True, exist_ok=True)
    write_whole(out, as_onnx(detector))
    outputs = [name for task in detector.tasks for name in OUTPUTS[task]]
    click.echo(f"Wrote {out}, with the outputs {', '.join(outputs)}")


def choose_detector(
    weights: Path | None, cfar: bool, boxes_only: bool, tta: bool, device: str, threads: int | None
) -> tuple[ShipFinder, str]:
    """The detector, and the name of its hardware."""
    if cfar:
        if weights or tta or boxes_only:
            raise click.UsageError("--cfar takes none of --weights, --tta and --boxes-only.")
        from ..cfar import Cfar
        from ..description import processor_name

        return Cfar(), processor_name(threads=1)

    from ..hardware import device_name

    detector = load_detector(weights or shipped_weights("nano"), boxes_only, tta, device, threads)
    return detector, device_name(detector.device)


def load_detector(weights: Path, boxes_only: bool, tta: bool, device: str, threads: int | None) -> Detector:
    from ..detector import Detector
    from ..hardware import choose_device
    from ..weights import load_weights

    return Detector(*load_weights(weights), choose_device(device, threads), tta, boxes_only)
