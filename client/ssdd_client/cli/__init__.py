"""The `ssdd` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import atexit
import gc
import sys

import click

from .account import login, logout
from .boards import leaderboard
from .challenges import download, join, pick, show_challenges, team
from .compare import compare
from .entries import delete, list_entries, publish, show, unpublish
from .exits import run
from .figures import draw, plot
from .offline import export, score
from .running import run_model
from .submitting import submit
from .table import table

OFFLINE = [score, run_model, compare, table, plot, draw, export]
ONLINE = [login, logout, submit, list_entries, show, publish, unpublish, delete, leaderboard]
CHALLENGES = [show_challenges, join, team, pick, download]


@click.group(
    commands=OFFLINE + ONLINE + CHALLENGES,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="ssdd-benchmark")
def ssdd() -> None:
    """Score SAR ship detections and masks on SSDD, and submit them to a leaderboard.

    Exit status: 0 done, 2 file refused, 1 anything else.
    """


def main(arguments: list[str] | None = None) -> int:
    _start_and_exit_sooner()
    return run(ssdd, "ssdd", arguments)


def _start_and_exit_sooner() -> None:
    """These are settings of the whole process, so the command makes them and the library does not."""
    # Imports make many objects and little garbage, and at exit there is no need to look for any.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # httpx imports its own command, and with it rich and Pygments, unless that import fails.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
