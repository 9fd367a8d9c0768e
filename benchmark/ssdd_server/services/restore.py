"""From a backup to a site. The tables are filled at the schema of the backup, and then migrated."""

import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import IO, Any

import msgspec
from django.contrib.auth.models import User
from django.core.files.base import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Model

from ..errors import Invalid
from ..models import Dataset
from . import files
from .backup import FORMAT, MANIFEST, RECORDS_AT_ONCE, Header, Manifest
from .integrity import Check, file_checks, is_whole, name_files

NEWER = "A newer release made this backup. Upgrade, and then restore it."


def restore(source: IO[bytes], *, allow_missing: bool = False) -> Manifest:
    """The tables are filled in one transaction, so a restore that was cut short can be run again.

    The manifest that it returns says which files were restored, and which the site is without.
    """
    refuse_a_site_in_use()
    archive, manifest = open_backup(source)
    executor = MigrationExecutor(connection)
    if not all(node in executor.loader.graph.nodes for node in manifest.migrations):
        raise Invalid(NEWER)
    manifest.files, manifest.missing = find_files(archive, manifest)
    if manifest.missing and not allow_missing:
        raise Invalid(
            "Nothing was restored. Use an earlier backup, or --allow-missing to restore all the rest. "
            f"These files are missing from this backup, or damaged in it:{name_files(manifest.missing)}"
        )
    files.in_parallel(lambda name: restore_file(name, archive), manifest.files)
    executor.migrate(manifest.migrations)  # backwards, if a command has already migrated this empty site
    saved_models = executor.loader.project_state(manifest.migrations).apps
    models = [
        model
        for model in saved_models.get_models(include_auto_created=True)
        if model._meta.label in manifest.columns
    ]
    with transaction.atomic(), connection.cursor() as cursor:
        for model in models:
            restore_table(model, manifest.columns[model._meta.label], archive, cursor)
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)
    call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
    return manifest


def refuse_a_site_in_use() -> None:
    tables = connection.introspection.table_names()
    if any(model._meta.db_table in tables and model.objects.exists() for model in (User, Dataset)):
        raise Invalid(
            "This site already has accounts or datasets, and they were left alone. "
            "Restore into a new SSDD_HOME, or an empty database, before `serve` first runs on it."
        )


def open_backup(source: IO[bytes]) -> tuple[zipfile.ZipFile, Manifest]:
    try:
        archive = zipfile.ZipFile(source)
        text = archive.read(MANIFEST)
        if msgspec.json.decode(text, type=Header).format > FORMAT:
            raise Invalid(NEWER)
        if damaged := archive.testzip():
            raise zipfile.BadZipFile(f"{damaged} fails its checksum")
        manifest = msgspec.json.decode(text, type=Manifest)
        for label in manifest.columns:
            archive.getinfo(f"tables/{label}.jsonl")
        return archive, manifest
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, msgspec.DecodeError) as error:
        raise Invalid(f"This is not a whole backup: {error}.") from error


def find_files(archive: zipfile.ZipFile, manifest: Manifest) -> tuple[list[str], list[str]]:
    """The files that the backup has whole, and those that neither it nor the site's storage has."""
    checks = file_checks(partial(saved_columns, archive, manifest))
    members = set(archive.namelist())
    whole, missing = [], []
    for name in sorted([*manifest.files, *manifest.missing]):
        check, member = checks.get(name), f"files/{name}"
        if member in members and (check is None or passes(check, archive, member)):
            whole.append(name)
        elif not is_whole(name, check):
            missing.append(name)
    return whole, missing


def passes(check: Check, archive: zipfile.ZipFile, member: str) -> bool:
    with archive.open(member) as file:
        return check(file)


def saved_columns(
    archive: zipfile.ZipFile, manifest: Manifest, model: type[Model], columns: list[str]
) -> Iterator[list[Any]]:
    label = model._meta.label
    with archive.open(f"tables/{label}.jsonl") as lines:
        for line in lines:
            row = dict(zip(manifest.columns[label], msgspec.json.decode(line), strict=True))
            yield [row.get(column) for column in columns]  # an older release has fewer


def restore_file(name: str, archive: zipfile.ZipFile) -> None:
    """A stored file never changes, so one that a surviving bucket still has whole is kept."""
    member = archive.getinfo(f"files/{name}")
    if default_storage.exists(name):
        if default_storage.size(name) == member.file_size:
            return
        default_storage.delete(name)
    with archive.open(member) as source:
        default_storage.save(name, File(source))


def restore_table(model: type[Model], columns: list[str], archive: zipfile.ZipFile, cursor: Any) -> None:
    """In plain SQL, because saving a model would give it a new `created_at`."""
    by_name = {field.attname: field for field in model._meta.concrete_fields}
    fields = [by_name[name] for name in columns]
    quote = connection.ops.quote_name
    table, names = quote(model._meta.db_table), ", ".join(quote(str(field.column)) for field in fields)
    insert = f"INSERT INTO {table} ({names}) VALUES ({', '.join(['%s'] * len(fields))})"

    def values(line: bytes) -> list[Any]:
        cells = zip(fields, msgspec.json.decode(line), strict=True)
        return [field.get_db_prep_save(field.to_python(cell), connection) for field, cell in cells]

    cursor.execute(f"DELETE FROM {table}")  # migrating fills in permissions, under ids of its own
    with archive.open(f"tables/{model._meta.label}.jsonl") as lines:
        while rows := [values(line) for line in islice(lines, RECORDS_AT_ONCE)]:
            cursor.executemany(insert, rows)
