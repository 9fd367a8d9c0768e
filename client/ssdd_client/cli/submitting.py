"""The command that uploads predictions or a model."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import options
from .entries import print_entry, progress_text

if TYPE_CHECKING:
    from ..submission import Submission

LOG_SECONDS = 10  # between two lines of progress, when they go to a file


def text(name: str, help: str) -> options.Decorator:
    return click.option(f"--{name}", metavar="TEXT", help=help)


def yes_or_no(name: str, help: str) -> options.Decorator:
    return click.option(f"--{name}/--no-{name}", default=None, help=help)


details = options.together(
    text("authors", "Who made it."),
    text("affiliation", "Where."),
    text("description", "What is new in it."),
    text("paper-url", "A link to the paper."),
    text("code-url", "A link to the code."),
    text("backbone", "Such as ResNet-50."),
    text("input-size", "Such as 640x640."),
    click.option("--parameters", type=float, help="In millions."),
    click.option("--gflops", type=float, help="For one image."),
    click.option("--fps", type=float, help="Images a second."),
    text("hardware", "What the speed was measured on."),
    yes_or_no("pretrained", "Whether it started from pretrained weights."),
    yes_or_no("extra-data", "Whether it trained on other data too."),
    yes_or_no("tta", "Whether it used test-time augmentation."),
)


@click.command()
@click.argument("file", type=options.EXISTING)
@options.task
@click.option("--method", metavar="NAME", required=True, help="The name that the board shows.")
@click.option("--public", is_flag=True, help="Put it on the board. By default only you see it.")
@click.option("--no-wait", is_flag=True, help="Return once it is accepted, without its score.")
@click.option("--offer-model", is_flag=True, help="Let whoever can see the entry download its model.")
@options.dataset
@options.reading
@details
@click.option("--idempotency-key", metavar="KEY", help="Runs with the same key make one submission.")
@options.url
@options.as_json
def submit(
    file: Path, no_wait: bool, offer_model: bool, url: str | None, as_json: bool, **fields: Any
) -> None:
    """Upload a file, a folder or an ONNX model, and print its scores."""
    from ..client import Client

    client = Client(url)
    with progress_bar() as progress:
        entry = client.submit(
            file, wait=False, progress=progress, model_offered=offer_model or None, **fields
        )
    if not no_wait:
        click.echo("Accepted. Waiting for the score; Ctrl-C does not withdraw it.", err=True)
        with run_display() as show:
            entry = client.wait(entry, watch=show)
    print_entry(entry, as_json)


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None] | None]:
    """None unless somebody is watching. The bar opens at the first bytes, when the size is known."""
    with ExitStack() as stack:
        bar = None

        def advance(sent: int, total: int) -> None:
            nonlocal bar
            if bar is None:
                label = f"Uploading {total / 1000:,.0f} kB"
                bar = stack.enter_context(click.progressbar(length=total, label=label, file=sys.stderr))
            bar.update(max(0, sent - bar.pos))

        yield advance if sys.stderr.isatty() else None


@contextmanager
def run_display() -> Iterator[Callable[[Submission], None]]:
    """A terminal has one line that changes. A log gets a line for each stage, and some in between."""
    is_terminal, shown, shown_at = sys.stderr.isatty(), "", -math.inf
    stage: tuple[str, int] | None = None

    def show(entry: Submission) -> None:
        nonlocal shown, stage, shown_at
        if not entry.progress or (line := progress_text(entry.progress)) == shown:
            return
        now_at = entry.progress["stage"], entry.progress["total"]
        if is_terminal:
            click.echo(f"\r{line:<{len(shown)}}", err=True, nl=False)
        elif now_at != stage or time.monotonic() - shown_at > LOG_SECONDS:
            click.echo(line, err=True)
            shown_at = time.monotonic()
        shown, stage = line, now_at

    try:
        yield show
    finally:
        if is_terminal and shown:
            click.echo(err=True)
