"""The `ssdd-baseline` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import atexit
import gc
import os

import click

from ssdd_client.cli.exits import FAILED, run

from .predicting import export, predict, submit
from .training import ablate, train

EXTRA = {"torch", "cv2", "safetensors", "scipy", "rasterio", "rich", "onnx", "onnxscript"}


@click.group(
    commands=[train, predict, submit, export, ablate],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="ssdd-benchmark")
def baseline() -> None:
    """Train and run the benchmark's reference detectors: a small-ship YOLOX, and CFAR."""


def tune_memory() -> None:
    """Takes about a fifth off the time of a prediction, and changes no result. Call it before torch loads."""
    # Torch then asks Linux for huge pages for its large tensors.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    # Once it has freed a block this large, glibc reuses its memory, and does not map each tensor anew.
    bytes(31 << 20)
    # Torch's import makes many lasting objects, which Python would search for garbage again and again.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def main(arguments: list[str] | None = None) -> int:
    if arguments is None:  # the process is this command's own
        tune_memory()
    try:
        return run(baseline, "ssdd-baseline", arguments)
    except ModuleNotFoundError as error:
        if (name := (error.name or "").partition(".")[0]) not in EXTRA:
            raise
        click.echo(
            f"Error: {name} is not installed. In the checkout, run: pip install '.[baselines]'", err=True
        )
        return FAILED
