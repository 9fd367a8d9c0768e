"""The `ssdd-baseline` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import click

from ssdd_client.cli.exits import FAILED, failure_of
from ssdd_client.cli.output import printable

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


def main(arguments: list[str] | None = None) -> int:
    try:
        return baseline.main(arguments, prog_name="ssdd-baseline", standalone_mode=False) or 0
    except click.ClickException as error:
        error.show()
        return FAILED
    except click.Abort:
        return FAILED
    except Exception as error:
        if (failure := _missing_extra(error) or failure_of(error)) is None:
            raise
        from ssdd_eval import with_flags

        click.echo(printable(with_flags(failure[1])), err=True)
        return failure[0]


def _missing_extra(error: Exception) -> tuple[int, str] | None:
    if isinstance(error, ModuleNotFoundError) and (name := (error.name or "").partition(".")[0]) in EXTRA:
        return FAILED, f"Error: {name} is not installed. In the checkout, run: pip install '.[baselines]'"
    return None
