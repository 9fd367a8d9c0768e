"""The ROW arguments of the commands that make tables and figures, as methods with their runs."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from . import options
from .offline import load_given_dataset

if TYPE_CHECKING:
    from ssdd_eval import Dataset
    from ssdd_eval.present.methods import Method, Run

    from ..client import Client
    from ..submission import Submission

PATIENCE = 20  # seconds; a site that is busy with the tests of a table asks to be called again
ROW_HELP = """A ROW is NAME=FILE[,FILE...], with a file for each seed, or just FILE. A pattern such as
'Ours=runs/*/bbox.json' gives all of its files. An entry's id or address may stand for a file."""

# `load_rows` takes all of these.
row_options = options.together(
    options.task, options.reading, options.data_options(required=False), options.url
)
row_arguments = options.together(
    click.argument("rows", metavar="ROW...", nargs=-1, required=True), row_options
)


class LoadedRows(NamedTuple):
    methods: list[Method]
    dataset: Dataset | None  # None if all rows are entries, and it was not asked for


def load_rows(
    rows: Sequence[str],
    task: str,
    url: str | None,
    *,
    score_entries: bool = False,
    one_method_each: bool = False,
    with_intervals: bool = False,
    **given: Any,
) -> LoadedRows:
    """Scores the files and fetches the entries. Raises `SSDDError` unless they can be compared.

    With `score_entries`, entries' files are downloaded and scored here, so that every run has `scored`.
    With `one_method_each`, each argument is one method, whatever the names are.
    """
    from ssdd_eval import TASKS
    from ssdd_eval.present.methods import Method, check_comparable, score_run
    from ssdd_eval.protocol import RESAMPLES

    from .row_syntax import as_one_row, parse_rows

    parsed = [as_one_row(row) for row in rows] if one_method_each else parse_rows(rows)
    dataset, reading = None, {"threshold": given["threshold"]}
    if score_entries or any(isinstance(source, Path) for row in parsed for source in row.sources):
        if given["data"] is None:
            raise click.UsageError("This needs the dataset. Give --data, or set SSDD_DATA.")
        dataset, reading = load_given_dataset(task, **given)

    client_of = cache(lambda site: _client(site, url))
    runs: dict[tuple[str, str, int], list[Run]] = {}  # by name, owner, and argument if they stay apart
    for number, row in enumerate(parsed):
        key = (row.name, "") if row.name else None
        for source in row.sources:
            found: Path | Run
            if isinstance(source, Path):
                found, key = source, key or (source.stem, "")
            else:
                client = client_of(source.site)
                entry = _entry(client, source.id)
                found = client.run(entry, dataset if score_entries else None)
                key = key or (entry.method, entry.owner)
            run = score_run(
                found, key[0], dataset, task, bootstrap=RESAMPLES if with_intervals else 0, **reading
            )
            runs.setdefault((*key, number if one_method_each else 0), []).append(run)
    methods = [Method(name, own, owner) for (name, owner, _), own in runs.items()]
    check_comparable(TASKS[task], methods)
    return LoadedRows(methods, dataset)


def _entry(client: Client, id: str) -> Submission:
    from ..errors import NotFound

    try:
        return client.submission(id)
    except NotFound:
        raise NotFound(
            f"{client.url} has no entry {id} that you may see. "
            f"For a private one, run `ssdd login {client.url}`."
        ) from None


def _client(site: str | None, chosen_url: str | None) -> Client:
    from ..client import Client, client_for_address

    return client_for_address(site, chosen_url, PATIENCE) if site else Client(chosen_url, patience=PATIENCE)
