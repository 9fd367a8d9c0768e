"""Reads a challenge's TOML file. It checks all that needs neither the dataset nor the site."""

import difflib
import json
import tomllib
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import MISSING, dataclass, fields
from datetime import UTC, date, datetime
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

from ssdd_eval import TASKS
from ssdd_eval.datasets.names import SLUG

from ..errors import Invalid
from .validation import storable

MAX_TEXT_BYTES = 200_000
MAX_PHASES = 20
EXAMPLE_TIME = "2027-03-01T00:00:00Z"
YEARS = range(2000, 3000)


@dataclass(frozen=True)
class PhasePlan:
    name: str
    opens: datetime
    closes: datetime
    daily_quota: int = 5


@dataclass(frozen=True)
class ChallengeFile:
    """Its fields are the file's keys."""

    name: str
    title: str
    data: Path
    tasks: list[str]
    phases: list[PhasePlan]
    description: str = ""  # the text of the file that the key names
    accepts: str = "files"
    public_share: float = 0.3
    team_size: int = 5
    final_entries: int = 2


class Mistakes(Invalid):
    """Each line begins with the key that is at fault."""

    def __init__(self, *lines: str) -> None:
        super().__init__("\n".join(lines))
        self.lines = lines


Readers = Mapping[str, Callable[[Any], Any]]


def read(path: Path) -> ChallengeFile:
    text = read_text(path)
    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise Mistakes(explain_syntax(error)) from None
    folder = path.absolute().parent
    readers: Readers = {
        "name": slug,
        "title": partial(line_of_text, 200),
        "description": lambda value: read_text(existing_path(folder, value)).strip(),
        "data": partial(existing_path, folder),
        "tasks": task_names,
        "accepts": partial(one_of, ["files", "models"]),
        "public_share": share,
        "team_size": partial(whole_number, 1000),
        "final_entries": partial(whole_number, 100),
        "phases": phases,
    }
    return read_table(ChallengeFile, table, readers)


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise Invalid(f"{path} cannot be read: {error.strerror}.") from None
    if len(data) > MAX_TEXT_BYTES:
        raise Invalid(f"{path} is over the limit of {MAX_TEXT_BYTES // 1000} kB for a text file.")
    try:
        text = data.decode(json.detect_encoding(data))  # it knows the byte-order marks that Windows writes
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Invalid(f"Line {line} of {path} is not UTF-8 text. Save the file as UTF-8.") from None
    text = "\n".join(text.splitlines())
    if text != storable(text):
        raise Invalid(f"{path} has control characters. Save it as plain text.")
    return text


def explain_syntax(error: tomllib.TOMLDecodeError) -> str:
    line = error.doc.split("\n")[error.lineno - 1].strip()
    if "\\" in line:
        advice = "Write a path with /, not with \\."
    elif not set(line).isdisjoint("“”‘’„"):
        advice = 'Use straight quotes: ".'
    elif (found := error.doc[error.pos : error.pos + 1]).isspace() and not found.isascii():
        advice = "It has a special space, as text from a web page may. Type the line again."
    elif line.startswith(("opens", "closes")):
        advice = f"Write a time as {EXAMPLE_TIME}."
    else:
        advice = "Write each key once, as key = value, with text in quotes."
    return f"line {error.lineno}, {line[:80]!r}: {error.msg}. {advice}"


def read_table[T](kind: type[T], table: Mapping[str, Any], readers: Readers, where: str = "") -> T:
    """Finds every mistake, so that one try is enough to mend them all."""
    values, mistakes, meant = {}, [], set()
    for key, value in table.items():
        if key not in readers:
            likely = difflib.get_close_matches(key.lower(), readers.keys() - table.keys(), n=1)
            meant.update(likely)
            mistakes.append(f"{where}{storable(key)[:80]}: {advice_on_unknown(key, likely, readers)}")
            continue
        try:
            values[key] = readers[key](value)
        except Mistakes as error:
            mistakes += error.lines
        except Invalid as error:
            mistakes.append(f"{where}{key}: {error}")
    required = [field.name for field in fields(kind) if field.default is MISSING]  # type: ignore[arg-type]
    mistakes += [f"{where}{key}: This key is missing." for key in required if key not in {*table, *meant}]
    if mistakes:
        raise Mistakes(*mistakes)
    return kind(**values)


def advice_on_unknown(key: str, likely: list[str], known: Iterable[str]) -> str:
    if key in (field.name for field in fields(ChallengeFile)):
        return "This key is not a phase's. Move it above the first [[phases]]."
    if key in (field.name for field in fields(PhasePlan)):
        return "This key is a phase's. Move it below a line that says [[phases]]."
    advice = f"Did you mean {likely[0]}?" if likely else f"The keys are {', '.join(known)}."
    return f"There is no such key. {advice}"


def wrong(value: object, wanted: str) -> Invalid:
    shown = (
        value.isoformat() if isinstance(value, date) else json.dumps(value, default=str, ensure_ascii=False)
    )
    return Invalid(f"It must be {wanted}, and it is {storable(shown)[:80]}.")


def line_of_text(longest: int, value: object) -> str:
    text = " ".join(value.split()) if isinstance(value, str) else ""
    if not 0 < len(text) <= longest or text != storable(text):
        raise wrong(value, f"text in quotes, of 1 to {longest} characters")
    return text


def slug(value: object) -> str:
    if not (isinstance(value, str) and SLUG.fullmatch(value)):
        raise wrong(value, "a name for addresses: in quotes, with up to 40 of a-z, 0-9, - and _")
    return value


def existing_path(folder: Path, value: object) -> Path:
    if not (isinstance(value, str) and value.strip() and value.isprintable() and len(value) < 1000):
        raise wrong(value, "a path in quotes")
    with suppress(RuntimeError):  # an unknown user's home
        if (path := folder / Path(value.strip().replace("\\", "/")).expanduser()).exists():
            return path
    raise Invalid(f"{folder / value} does not exist. This key takes a path, from the TOML file's folder.")


def one_of(choices: list[str], value: object) -> str:
    if value not in choices:
        raise wrong(value, f"one of {', '.join(map(json.dumps, choices))}")
    return str(value)


def task_names(value: object) -> list[str]:
    if not (isinstance(value, list) and value):
        raise wrong(value, 'a list, such as ["bbox"]')
    return list(dict.fromkeys(one_of(list(TASKS), name) for name in value))


def share(value: object) -> float:
    if not (isinstance(value, float) and 0 < value < 1):
        raise wrong(value, "a number above 0 and below 1, such as 0.3")
    return value


def whole_number(highest: int, value: object) -> int:
    if not (type(value) is int and 1 <= value <= highest):
        raise wrong(value, f"a whole number from 1 to {highest:,}, without quotes")
    return value


def moment(value: object) -> datetime:
    if isinstance(value, str):
        with suppress(ValueError):
            value = datetime.fromisoformat(value.strip())
    if not (isinstance(value, datetime) and value.year in YEARS):
        raise wrong(value, f"a date with a time and a zone, such as {EXAMPLE_TIME}")
    if value.tzinfo is None:
        raise Invalid(f"{value.isoformat()} has no time zone. Add Z for UTC, or an offset such as +08:00.")
    return value.astimezone(UTC).replace(microsecond=0)


PHASE_READERS: Readers = {
    "name": partial(line_of_text, 50),
    "opens": moment,
    "closes": moment,
    "daily_quota": partial(whole_number, 10_000),
}


def phases(value: object) -> list[PhasePlan]:
    if not (isinstance(value, list) and value and all(isinstance(table, dict) for table in value)):
        raise Invalid("Begin each phase with a line that says [[phases]], with two brackets on each side.")
    if len(value) > MAX_PHASES:
        raise Invalid(f"There are {len(value)} phases, and the limit is {MAX_PHASES}.")
    plans: list[PhasePlan] = []
    mistakes: list[str] = []
    for number, table in enumerate(value, start=1):
        named = {"name": f"phase {number}", **table}
        try:
            plans.append(read_table(PhasePlan, named, PHASE_READERS, f"phases[{number}]."))
        except Mistakes as error:
            mistakes += error.lines
    if mistakes := mistakes or schedule_mistakes(plans):
        raise Mistakes(*mistakes)
    return plans


def schedule_mistakes(plans: list[PhasePlan]) -> list[str]:
    mistakes, names = [], set()
    for number, phase in enumerate(plans, start=1):
        if phase.name in names:
            mistakes.append(f"phases[{number}].name: An earlier phase is named “{phase.name}” too.")
        names.add(phase.name)
        if phase.closes <= phase.opens:
            mistakes.append(
                f"phases[{number}].closes: “{phase.name}” would close at {in_utc(phase.closes)}, "
                f"which is not after it opens, at {in_utc(phase.opens)}."
            )
    for number, (earlier, phase) in enumerate(pairwise(plans), start=2):
        if phase.opens < earlier.closes:
            mistakes.append(
                f"phases[{number}].opens: “{phase.name}” would open at {in_utc(phase.opens)}, before "
                f"“{earlier.name}” closes, at {in_utc(earlier.closes)}. Phases cannot overlap."
            )
    return mistakes


def in_utc(time: datetime) -> str:
    """As the file would have it."""
    return f"{time.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
