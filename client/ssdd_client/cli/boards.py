from typing import Any

import click

from . import options
from .output import print_json, print_table, printable
from .reports import METRIC_TABLES, metric_columns


@click.command()
@click.option("--task", type=click.Choice(options.TASKS), default="bbox", help="Default: bbox.")
@options.dataset
@click.option("--subset", default="all", metavar="NAME", help="Such as inshore. Default: all.")
@click.option("--sort", default="AP", metavar="METRIC", help="Such as AP50. Ranks stay by AP.")
@click.option("--search", metavar="TEXT", help="Only the entries that mention it.")
@click.option("--page", type=click.IntRange(1), default=1, metavar="N", help="Default: 1.")
@options.url
@options.as_json
def leaderboard(url: str | None, as_json: bool, **view: Any) -> None:
    """Print a public board. It needs no token."""
    board = options.connect(url).leaderboard(**view)
    if as_json:
        print_json(board)
        return
    rows = board["entries"]
    dataset = board["dataset"] + " (synthetic)" * board["synthetic"]
    heading = f"{dataset}, {board['task']}, {board['subset']}: {len(rows)} of {board['total']} entries."
    click.echo(f"{printable(heading)} Scores in percent.\n")
    keys: tuple[str, ...] = METRIC_TABLES[0]
    if view["sort"] not in keys and any(view["sort"] in row["metrics"] for row in rows):
        keys += (view["sort"],)
    columns = {
        "rank": [str(row["rank"] or "-") for row in rows],
        "method": [row["method"] + " (reference)" * row["reference"] for row in rows],
        "owner": [row["owner"] for row in rows],
    }
    print_table(columns | metric_columns([row["metrics"] for row in rows], keys), left=["method", "owner"])
