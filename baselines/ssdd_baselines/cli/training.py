"""`train` and `ablate`."""

from hashlib import sha256
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from msgspec.structs import replace

from ..files import WEIGHTS_FILE, save_results
from . import options

if TYPE_CHECKING:
    from ..training.run import Run

out = click.option("--out", type=options.FOLDER, required=True, help="Where to write. A run there resumes.")


@click.command()
@out
@options.weights("Fine-tune these. Default: train from scratch.")
@options.data
@options.settings
@options.hardware
def train(
    out: Path,
    weights: Path | None,
    data: Path | None,
    name: str | None,
    device: str,
    threads: int | None,
    **settings: Any,
) -> None:
    """Train on the training split, for each task that it has labels for. The same command again resumes."""
    from ..hardware import choose_device
    from ..training.run import HELD_OUT_COLUMNS, Run
    from ..weights import load_weights

    start, its_config = load_weights(weights) if weights else (None, None)
    config = options.make_config(start=its_config, **settings)
    config = replace(config, started_from=sha256(weights.read_bytes()).hexdigest() if weights else None)
    run = Run(options.load(data, name), config, out, choose_device(device, threads), start)
    finish(run)
    click.echo(f"Trained {run.trainer.steps} steps in {run.seconds / 60:.1f} minutes: {out / WEIGHTS_FILE}")
    if config.holdout:
        last = run.log[-1]
        scores = [
            f"{last[column]:.3f} ({task})" for task, column in HELD_OUT_COLUMNS.items() if column in last
        ]
        click.echo(f"AP on {len(run.dataset.test.names)} held-out images: {', '.join(scores)}")


@click.command()
@out
@click.option("--row", "rows", multiple=True, help="Only this row, such as yolox or printed-gain.")
@click.option("--seeds", type=click.IntRange(1), default=1, show_default=True, help="Runs of each row.")
@options.data
@options.settings
@options.hardware
def ablate(
    out: Path,
    rows: tuple[str, ...],
    seeds: int,
    data: Path | None,
    name: str | None,
    device: str,
    threads: int | None,
    **settings: Any,
) -> None:
    """Train and score the paper's Table 6, and its printed formulas, each on the same budget."""
    config = options.make_config(**settings)
    from ssdd_eval import Report, evaluate

    from ..ablation import ROWS, table
    from ..hardware import choose_device
    from ..pixels import images_of_test_split
    from ..results import predict
    from ..training.run import Run

    if not set(rows) <= set(ROWS):
        raise click.BadParameter(f"the rows are {', '.join(ROWS)}.", param_hint="--row")
    dataset = options.load(data, name)
    reports: dict[str, list[Report]] = {row: [] for row in rows or ROWS}
    for seed, row in product(range(config.seed, config.seed + seeds), reports):
        row_config = replace(config, seed=seed, look_widths=(), **ROWS[row].settings)
        folder = out / (row if seed == config.seed else f"{row}-seed{seed}")
        run = Run(dataset, row_config, folder, choose_device(device, threads))
        finish(run)
        detector = run.detector()
        found = predict(detector, images_of_test_split(run.dataset))
        save_results(run.folder, found, detector.details)
        reports[row].append(evaluate(found["bbox"], run.dataset, "bbox"))
    (out / "table.md").write_text(table(reports), "utf-8")
    click.echo(table(reports), nl=False)


def finish(run: Run) -> None:
    """Under a progress bar; where nobody is watching, with a line for each tenth."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    console = Console(stderr=True)
    if run.trainer.steps and run.progress < 1:
        click.echo(f"Resuming {run.folder} at step {run.trainer.steps}.", err=True)
    columns = BarColumn(), TaskProgressColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, console=console, refresh_per_second=2, disable=not console.is_terminal) as bar:
        bar_row, tenths = bar.add_task("", total=1), int(10 * run.progress)

        def show() -> None:
            nonlocal tenths
            minutes, seconds = divmod(round(run.seconds * (1 / run.progress - 1)), 60)
            left = f"{minutes}:{seconds:02} left"
            status = f"{run.folder.name}: step {run.trainer.steps}, loss {run.loss:.2f}, {left}"
            bar.update(bar_row, completed=run.progress, description=status)
            if bar.disable and int(10 * run.progress) > tenths:
                tenths = int(10 * run.progress)
                click.echo(status, err=True)

        run.finish(show)
