"""What a ROW argument means: NAME=FILE[,FILE…], or just FILE. An entry may stand for a file.

Names and paths may hold "=" and commas themselves, so a ROW is read in the way that finds its files.
"""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

import click

ENTRY = re.compile(
    r"(?P<site>https?://[^\s=,]+?)(?:/api/v1)?/submissions/(?P<id>\w+)(?:[/?#][^,]*)?"
    r"|(?P<bare_id>[2-9a-hjkmnp-z]{12})"
)


@dataclass(frozen=True)
class EntryAddress:
    id: str
    site: str | None  # None for the site that the user has chosen


@dataclass(frozen=True)
class Row:
    name: str | None  # None for entries that go by their method's name
    sources: tuple[Path | EntryAddress, ...]


def parse_rows(arguments: Sequence[str]) -> list[Row]:
    """Several rows may have one name, as when the shell expands Ours=seed{0,1,2}.json."""
    rows = [row for argument in arguments for row in _parse(argument)]
    unnamed = [row.sources[0] for row in rows if row.name is None]
    names = _file_names(
        [source for source in unnamed if isinstance(source, Path)], {row.name for row in rows}
    )
    return [
        Row(names[first], row.sources)
        if row.name is None and isinstance(first := row.sources[0], Path)
        else row
        for row in rows
    ]


def as_one_row(argument: str) -> Row:
    """All that one argument names, also if it is a pattern with no name."""
    rows = _parse(argument)
    sources = tuple(source for row in rows for source in row.sources)
    return Row(rows[0].name or (argument if isinstance(sources[0], Path) else None), sources)


def _parse(argument: str) -> list[Row]:
    if alone := _matches(
        argument
    ):  # a pattern gives a row for each file, as it does when the shell expands it
        return [Row(None, (source,)) for source in alone]
    readings: list[tuple[str | None, str]] = [
        (argument[: sign.start()].strip(), argument[sign.end() :]) for sign in re.finditer("=", argument)
    ]
    failures = []
    for name, listed in [*readings, (None, argument)]:
        sources, missing = _sources(listed)
        if sources and missing is None:
            return [Row(name or None, tuple(sources))]
        failures.append(missing)
        if sources:  # a later "=" would turn the files that were found into a part of the name
            break
    missing = failures[-1] if sources else failures[0]
    if missing is None:
        raise click.UsageError(f"The row {argument!r} names no file. Write it as NAME=FILE[,FILE…].")
    where = "" if missing == argument else f", in the row {argument!r},"
    raise click.UsageError(f"{missing!r}{where} is not a file, a folder, or an entry's id or address.")


def _sources(listed: str) -> tuple[list[Path | EntryAddress], str | None]:
    """Those of a list with commas, up to the first item that is not found; and that item."""
    sources: list[Path | EntryAddress] = []
    pieces = listed.split(",")
    while pieces:
        for count in range(1, len(pieces) + 1):
            if found := _matches(",".join(pieces[:count])):
                sources += found
                del pieces[:count]
                break
        else:
            if missing := pieces.pop(0).strip():
                return sources, missing
    return sources, None


def _matches(text: str) -> Sequence[Path | EntryAddress]:
    """The shell expands neither ~ nor a pattern that comes after NAME=."""
    for spelling in filter(None, (text, text.strip())):
        path = os.path.expanduser(spelling)  # noqa: PTH111  # Path's raises for a name such as ~Ours
        if os.path.exists(path):  # noqa: PTH110  # Path's raises for a very long name
            return [Path(path)]
        if entry := ENTRY.fullmatch(spelling):
            return [EntryAddress(entry["id"] or entry["bare_id"], entry["site"])]
        if found := glob.glob(path, recursive=True):  # noqa: PTH207  # Path's takes no absolute pattern
            return [Path(match) for match in sorted(found)]
    return []


def _file_names(files: Sequence[Path], taken: set[str | None]) -> dict[Path, str]:
    """A file goes by its name without the suffix. Files with one name go by where their paths differ."""
    paths = {file: Path(os.path.abspath(file)) for file in files}  # noqa: PTH100  # links keep their own names
    namesakes = defaultdict(set)
    for path in paths.values():
        namesakes[_stem(path)].add(path)
    names: dict[Path, str] = {}
    for stem, group in namesakes.items():
        names |= _differing_parts(group) if len(group) > 1 else dict.fromkeys(group, stem)
    # Rows with one name would be averaged as the seeds of one method.
    used = [*taken, *names.values()]
    return {
        file: names[path] if used.count(names[path]) == 1 else _apart(file, taken)
        for file, path in paths.items()
    }


def _apart(file: Path, taken: set[str | None]) -> str:
    return str(file.absolute() if str(file) in taken else file)


def _stem(path: Path) -> str:
    return path.name if path.is_dir() else path.stem


def _differing_parts(paths: set[Path]) -> dict[Path, str]:
    """Each path without the parts that all of them start with or end with."""
    parts = [path.parts for path in paths]
    shortest = min(map(len, parts))
    start = min(_shared_start(parts), shortest - 1)
    end = min(_shared_start([each[::-1] for each in parts]), shortest - 1 - start)
    return {path: "/".join(path.parts[start : len(path.parts) - end]) for path in paths}


def _shared_start(lists: Sequence[Sequence[str]]) -> int:
    return len(list(takewhile(lambda items: len(set(items)) == 1, zip(*lists, strict=False))))
