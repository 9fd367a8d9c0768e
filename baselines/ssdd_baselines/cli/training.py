"""`train` and `ablate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import msgspec

from . import options

if TYPE_CHECKING:
    from ..training.run import Run

out = click.option("--out", type=options.FOLDER, required=True, help="Where to write. A run there resumes.")


@click.command()
@out
@options.data
@options.settings
@options.hardware
def train(
    out: Path, data: Path | None, name: str | None, device: str, threads: int | None, **settings: Any
) -> None:
    """Train from scratch on the training split. The same command again resumes."""
    config = options.make_config(**settings)
    from ..hardware import choose_device
    from ..training.run import Run

    run = Run(options.load(data, name), config, out, choose_device(device, threads))
    finish(run)
    click.echo(
        f"Trained {run.trainer.steps} steps in {run.seconds / 60:.1f} minutes: {out / 'weights.safetensors'}"
    )
    if config.holdout:
        click.echo(f"AP on {len(run.dataset.test.names)} held-out images: {run.log[-1]['held_out_AP']:.3f}")


@click.command()
@out
@click.option("--row", "rows", multiple=True, help="Only this row, such as yolox or printed-gain.")
@options.data
@options.settings
@options.hardware
def ablate(
    out: Path,
    rows: tuple[str, ...],
    data: Path | None,
    name: str | None,
    device: str,
    threads: int | None,
    **settings: Any,
) -> None:
    """Train and score the paper's Table 6, and its printed formulas, each on the same budget."""
    config = options.make_config(**settings)
    from ssdd_eval import evaluate

    from .. import results
    from ..ablation import ROWS, table
    from ..hardware import choose_device
    from ..pixels import images_of_test_split
    from ..training.run import Run

    if not set(rows) <= set(ROWS):
        raise click.BadParameter(f"the rows are {', '.join(ROWS)}.", param_hint="--row")
    dataset, reports = options.load(data, name), {}
    for row in rows or ROWS:
        row_config = msgspec.structs.replace(config, **ROWS[row].settings)
        run = Run(dataset, row_config, out / row, choose_device(device, threads))
        finish(run)
        detector = run.detector()
        found = results.predict(detector, images_of_test_split(run.dataset))
        results.save(run.folder, found, detector.details)
        reports[row] = evaluate(found["bbox"], run.dataset) if found["bbox"] else None
    (out / "table.md").write_text(table(reports), "utf-8")
    click.echo(table(reports), nl=False)


def finish(run: "Run") -> None:
    """Under a progress bar; where nobody is watching, with a line for each tenth."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    console = Console(stderr=True)
    if run.trainer.steps and run.progress < 1:
        click.echo(f"Resuming {run.folder} at step {run.trainer.steps}.", err=True)
    columns = BarColumn(), TaskProgressColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, console=console, refresh_per_second=2, disable=not console.is_terminal) as bar:
        task, tenths = bar.add_task("", total=1), int(10 * run.progress)

        def show() -> None:
            nonlocal tenths
            minutes, seconds = divmod(round(run.seconds * (1 / run.progress - 1)), 60)
            left = f"{minutes}:{seconds:02} left"
            status = f"{run.folder.name}: step {run.trainer.steps}, loss {run.loss:.2f}, {left}"
            bar.update(task, completed=run.progress, description=status)
            if bar.disable and int(10 * run.progress) > tenths:
                tenths = int(10 * run.progress)
                click.echo(status, err=True)

        run.finish(show)
