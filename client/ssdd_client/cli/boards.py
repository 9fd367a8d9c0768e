"""The command that prints a leaderboard."""

from typing import Any

import click

from . import options
from .output import echo, print_json, print_table, task_of_site


@click.command()
@click.option("--task", type=click.Choice(options.TASKS), default="bbox", help="Default: bbox.")
@options.dataset
@click.option("--subset", default="all", metavar="NAME", help="Such as inshore. Default: all.")
@click.option(
    "--sort",
    metavar="COLUMN",
    help="A metric, or parameters, gflops or milliseconds. The rows keep their ranks. Default: by rank.",
)
@click.option("--search", metavar="TEXT", help="Only the entries that mention it.")
@click.option("--verified", flag_value=True, default=None, help="Only the methods whose models the site ran.")
@click.option("--page", type=click.IntRange(1), default=1, metavar="N", help="Default: 1.")
@options.url
@options.as_json
def leaderboard(url: str | None, as_json: bool, **view: Any) -> None:
    """Print a public board. It needs no token."""
    board = options.connect(url).leaderboard(**view)
    if as_json:
        print_json(board)
    else:
        _print_board(board, view["sort"])


def _print_board(board: dict[str, Any], sort: str | None) -> None:
    from ssdd_eval.present.captions import MEASURED, SPREAD
    from ssdd_eval.present.notation import TERMINAL
    from ssdd_eval.present.table_columns import MEASURED_COSTS
    from ssdd_eval.present.tables import Column

    task, rows = task_of_site(board["task"]), board["entries"]
    dataset = f"{board['dataset']} (synthetic)" if board["synthetic"] else board["dataset"]
    shown = f"{len(rows)} of {board['total']} methods"
    echo(f"{dataset}, {task.name}, {board['subset']}: {shown}. Scores in percent.")
    click.echo()

    metrics = list(next(iter(task.board_columns.values())))
    if sort in task.metrics and task.metrics[sort] not in (task.ranking_metric, *metrics):
        metrics.append(task.metrics[sort])
    methods = [_marked_name(row) for row in rows]
    ranking, *others = (
        Column(
            TERMINAL.heading(metric),
            [
                TERMINAL.mean(metric, row["metrics"].get(metric.key), row.get("sd", {}).get(metric.key))
                for row in rows
            ],
        )
        for metric in (task.ranking_metric, *metrics)
    )
    intervals = [TERMINAL.interval(task.ranking_metric, row["interval"]) for row in rows]
    if any(row.get("team") for row in rows):
        whose = Column("team", [row["team"] for row in rows], is_text=True)
    else:
        whose = Column("owner", [row["owner"] for row in rows], is_text=True)
    if any(row.get("public_rank") for row in rows):
        others.append(Column("public rank", [str(row["public_rank"] or "-") for row in rows]))
    costs = [row.get("cost") for row in rows]
    for name, column in MEASURED_COSTS.items() if any(costs) else ():
        cells = [column.written(cost[name]) if cost else "-" for cost in costs]
        others.append(Column(f"measured {column.title[-1]}", cells))
    print_table(
        [
            Column("rank", [str(row["rank"] or "-") for row in rows]),
            Column("method", methods, is_text=True),
            whose,
            ranking,
            Column(TERMINAL.interval_heading, intervals),
            Column("runs", [str(row["runs"]) for row in rows]),
            *others,
        ]
    )
    if any(row["runs"] > 1 for row in rows):
        click.echo(f"\n{SPREAD}")
    if any(costs):
        click.echo(f"\n{MEASURED}")


def _marked_name(row: dict[str, Any]) -> str:
    marks = [mark for mark in ("reference", "verified") if row.get(mark)]
    return f"{row['method']} ({', '.join(marks)})" if marks else row["method"]
