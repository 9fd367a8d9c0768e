"""An organiser's folder, and what entrants and the clock do to its challenge."""

import io
import json
import shutil
from datetime import UTC, datetime, timedelta
from itertools import count
from types import SimpleNamespace

from django.apps import apps
from django.core.files.base import ContentFile
from django.core.management import CommandError, call_command
from django.db.models import F
from django.utils import timezone

from ssdd_server.models import Challenge, Phase, Usage
from ssdd_server.services import closing, teams
from ssdd_server.services.submit import submit
from tests.server.fixtures import score_all
from tests.server.small_sets import detections, write_set

START = datetime.now(UTC).replace(microsecond=0)
KEYS = {"name": "harbour", "title": "Harbour ships", "data": "ships", "tasks": ["bbox"]}


def day(number):
    return START + timedelta(days=number)


def phase(opens=-1, closes=7, name="main", **keys):
    return {"name": name, "opens": day(opens), "closes": day(closes), **keys}


def repeatable_secrets():
    """Stands in for the `secrets` module. Each challenge gets another split, but the same in every run."""
    numbers = count()
    return SimpleNamespace(token_hex=lambda _: f"secret number {next(numbers)}")


def toml_lines(table):
    for key, value in table.items():
        if value is not None:
            yield f"{key} = {value.isoformat() if isinstance(value, datetime) else json.dumps(value)}\n"


def command(*arguments):
    """All that it printed."""
    call_command(*arguments, stdout=(out := io.StringIO()), stderr=out)
    return out.getvalue()


class Folder:
    def __init__(self, path):
        self.path, self.file, self.data = path, path / "challenge.toml", path / "ships"
        self.relabel()

    def relabel(self, **options):
        shutil.rmtree(self.data, ignore_errors=True)
        write_set(self.data, **{"pixels": "radar", **options})

    def write(self, phases=None, **keys):
        """Keywords are keys of the file. None takes one out."""
        lines = list(toml_lines(KEYS | keys))
        for table in phases or [phase()]:
            lines += ["\n[[phases]]\n", *toml_lines(table)]
        self.file.write_text("".join(lines), "utf-8")
        return self.file

    def load(self, *options, **keys):
        self.said = command("load_challenge", self.write(**keys), *options)
        return Challenge.objects.get(name=(KEYS | keys)["name"])

    def refusal(self, store, **keys):
        """The lines of a load that must fail, and change nothing."""
        before = everything(store)
        try:
            self.load(**keys)
        except CommandError as error:
            assert everything(store) == before
            return [line.strip() for line in str(error).splitlines()[1:]]
        raise AssertionError(f"it was loaded: {self.said}")

    def enter(self, user, challenge, seed=0, file_name="predictions.json", scored=True, **details):
        teams.join(user, challenge)
        file = ContentFile(detections(self.data, seed=seed), name=file_name)
        entry = submit(user, challenge.dataset.boards.get(), file, {"method": f"Net {seed}", **details})
        if scored:
            score_all()
        entry.refresh_from_db()
        return entry


def close(challenge):
    """Moves the last deadline to a minute ago, and lets the site do the rest."""
    Usage.objects.update(created_at=F("created_at") - timedelta(hours=1))
    last = Phase.objects.filter(pk=challenge.phases.last().pk)
    last.update(closes=timezone.now().replace(microsecond=0) - timedelta(minutes=1))
    closing.advance()
    score_all()
    closing.advance()
    challenge = Challenge.objects.get(pk=challenge.pk)
    assert challenge.finished_at
    return challenge


def stored_phases(challenge):
    return list(Phase.objects.filter(challenge=challenge).values("name", "opens", "closes", "daily_quota"))


def everything(store):
    """Each row of the site's own tables that has any, and the name of each stored file."""
    models = apps.get_app_config("ssdd").get_models(include_auto_created=True)
    tables = {model.__name__: list(model._base_manager.order_by("pk").values()) for model in models}
    tables["files"] = sorted(str(path.relative_to(store)) for path in store.rglob("*") if path.is_file())
    return {name: rows for name, rows in tables.items() if rows}
