"""The `ssdd` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import io
import sys

import click

from .account import login, logout
from .boards import leaderboard
from .entries import delete, list_entries, publish, show, unpublish
from .exits import FAILED, failure_of
from .exporting import export
from .output import printable
from .scoring import compare, score
from .submitting import submit


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="ssdd-benchmark")
def ssdd() -> None:
    """Score SAR ship detections on SSDD, and submit them to a leaderboard.

    Exit status: 0 done, 2 file refused, 1 anything else.
    """


OFFLINE = (score, compare, export)
ONLINE = (login, logout, submit, list_entries, show, publish, unpublish, delete, leaderboard)
for command in (*OFFLINE, *ONLINE):
    ssdd.add_command(command)


def main(arguments: list[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a Windows pipe cannot hold every method's name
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
        click.echo(printable(message), file=sys.stderr)
        return status
