"""`predict` and `submit`."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ssdd_client.cli import options as client_options
from ssdd_client.cli.output import printable
from ssdd_eval import SSDDError

from . import options

if TYPE_CHECKING:
    from ..pixels import ImageFile
    from ..results import Details, Detect, Results


@click.command()
@click.argument("images", type=client_options.EXISTING, required=False)
@click.option("--out", type=options.FOLDER, required=True, help="Where to write bbox.json and details.json.")
@click.option("--draw", is_flag=True, help="Also write each image with its boxes, under drawn/.")
@click.option("--draw-above", default=0.3, show_default=True, help="The least score to draw.")
@options.data
@options.detector
@options.hardware
def predict(
    images: Path | None,
    out: Path,
    draw: bool,
    draw_above: float,
    data: Path | None,
    name: str | None,
    **choice: Any,
) -> None:
    """Find ships in IMAGES, a folder or a file. Without it, in the dataset's test split."""
    from ..pixels import files_at, files_of_test_split
    from ..results import save

    files = files_at(images, out / "drawn") if images else files_of_test_split(options.load(data, name))
    out.mkdir(parents=True, exist_ok=True)
    drawings = out / "drawn" if draw else None
    results, details, unread = run(*choose_detector(**choice), files, drawings, draw_above)
    save(out, results, details)
    click.echo(f"Wrote {', '.join(str(out / f'{task}.json') for task in results)}")
    if unread:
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

    dataset = options.load(data, name)
    with Client(url) as client:
        results, details, unread = run(*choose_detector(**choice), files_of_test_split(dataset))
        if unread:
            raise SSDDError("Nothing was submitted, because an entry needs every test image.")
        details["method"] = method or details["method"]
        for task in filter(results.__contains__, dataset.tasks):
            entry = client.submit(results[task], task, public=public, dataset=dataset.name, **details)
            print_entry(entry, as_json=False)


def choose_detector(
    weights: Path | None, cfar: bool, tta: bool, device: str, threads: int | None
) -> tuple["Detect", "Details"]:
    if cfar:
        if weights or tta:
            raise click.UsageError("--cfar takes neither --weights nor --tta.")
        from ..cfar import DETAILS, predict
        from ..processor import processor_name

        return predict, DETAILS | {"hardware": processor_name(threads=1)}

    from ..detector import Detector, load_weights
    from ..hardware import choose_device, device_name
    from ..results import SHIPPED

    weights = weights or SHIPPED / "nano"
    network, config = load_weights(weights / "weights.safetensors" if weights.is_dir() else weights)
    detector = Detector(network, config, choose_device(device, threads), tta)
    return detector, detector.details | {"hardware": device_name(detector.device)}


def run(
    detect: "Detect",
    details: "Details",
    files: list["ImageFile"],
    drawings: Path | None = None,
    draw_above: float = 0,
) -> tuple["Results", "Details", int]:
    """Also returns how many files could not be read.

    The speed is from pixels to final boxes, one image at a time, and leaves out reading the files.
    """
    from ..drawing import draw
    from ..results import gather

    results: Results = {}
    seconds = []
    for file in files:
        try:
            picture = file.picture()
        except SSDDError as error:
            click.echo(printable(f"Skipped: {error}"), err=True)
            continue
        start = time.perf_counter()
        found = detect(picture.pixels)
        seconds.append(time.perf_counter() - start)
        gather(results, picture, found)
        if drawings:
            draw(picture, found, draw_above, drawings)
    if not seconds:
        raise SSDDError("No image could be read.")
    fps = round(len(seconds) / sum(seconds), 1)
    click.echo(
        f"{len(results['bbox'])} detections in {len(seconds)} images; {fps} FPS on {details['hardware']}"
    )
    return results, details | {"fps": fps}, len(files) - len(seconds)
