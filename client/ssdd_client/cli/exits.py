"""Runs a command, and turns what goes wrong into a message and an exit status."""

import io
import sys

import click

from .output import echo

DONE, FAILED, REFUSED = 0, 1, 2


def run(command: click.Command, name: str, arguments: list[str] | None) -> int:
    """An error that is not the user's to fix is raised as it is."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a Windows pipe cannot hold every method's name
    try:
        return command.main(arguments, prog_name=name, standalone_mode=False) or DONE
    except click.ClickException as error:
        error.show()
        return FAILED  # click would exit with 2 on a usage error, which here means a refused file
    except click.Abort:
        return FAILED
    except Exception as error:
        if (failure := _status_and_message(error)) is None:
            raise
        status, message = failure
        echo(message, err=True)
        return status


def _status_and_message(error: Exception) -> tuple[int, str] | None:
    """None unless the error is the user's to fix."""
    from ssdd_eval import Refusal, SSDDError
    from ssdd_eval.options import with_flags

    if isinstance(error, Refusal):
        return REFUSED, with_flags(f"Refused: {error}")
    if isinstance(error, SSDDError | OSError):
        return FAILED, with_flags(f"Error: {error}")
    return None
