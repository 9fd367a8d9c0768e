"""The `ssdd` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import sys

import click

from .exits import FAILED, failure_of
from .exporting import export
from .scoring import compare, score


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="ssdd-benchmark")
def ssdd() -> None:
    """Score SAR ship detections on SSDD.

    Exit status: 0 done, 2 file refused, 1 anything else.
    """


for command in (score, compare, export):
    ssdd.add_command(command)


def main(arguments: list[str] | None = None) -> int:
    try:
        return ssdd.main(arguments, prog_name="ssdd", standalone_mode=False) or 0
    except click.ClickException as error:
        error.show()
        return FAILED  # click would exit with 2 on a usage error, which here means a refused file
    except click.Abort:
        return FAILED
    except Exception as error:
        if (failure := failure_of(error)) is None:
            raise
        status, message = failure
        click.echo(message, file=sys.stderr)
        return status
