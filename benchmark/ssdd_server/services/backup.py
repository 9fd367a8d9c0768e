"""A whole site as one zip, which restores into any database and any storage.

manifest.json       the format, the migrations that the tables are at, each table's columns, and the files
tables/LABEL.jsonl  one record a line
files/NAME          each stored file
"""

import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import msgspec
from django.apps import apps
from django.contrib.sessions.models import Session
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.models import FileField, Model

from ..models import LooseFile
from .integrity import Check, file_checks, open_whole

FORMAT = 1
MANIFEST = "manifest.json"
RECORDS_AT_ONCE = 200  # a result is some 50 kB


class Header(msgspec.Struct):
    format: int


class Manifest(Header):
    migrations: list[tuple[str, str]]
    columns: dict[str, list[str]]
    files: list[str]
    missing: list[str]  # named in the database, but not whole in storage


def write(target: IO[bytes]) -> Manifest:
    """The site as it stood at one moment. It goes on taking uploads meanwhile."""
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        copied: set[str] = set()
        missing: set[str] = set()
        while True:
            with consistent_view():
                names = file_names()
                checks = file_checks(lambda model, columns: model._base_manager.values_list(*columns))
                for name in sorted(names - copied):
                    if copy_file(name, checks.get(name), archive):
                        copied.add(name)
                # An entry may have just been deleted, so only a file that is missing twice is lost.
                if names - copied <= missing:
                    manifest = Manifest(
                        format=FORMAT,
                        migrations=MigrationLoader(None).graph.leaf_nodes(),
                        columns={model._meta.label: copy_table(model, archive) for model in tables()},
                        files=sorted(names & copied),
                        missing=sorted(names - copied),
                    )
                    archive.writestr(MANIFEST, msgspec.json.encode(manifest))
                    return manifest
                missing = names - copied


@contextmanager
def consistent_view() -> Iterator[None]:
    """A transaction whose reads all see one state, and which blocks no writer."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with transaction.atomic():  # which lets rows be streamed
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
                cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
                yield
        else:
            cursor.execute("BEGIN DEFERRED")  # `atomic` would take SQLite's write lock
            try:
                yield
            finally:
                cursor.execute("ROLLBACK")


def tables() -> list[type[Model]]:
    models = apps.get_models(include_auto_created=True)
    return [model for model in models if not model._meta.proxy and model not in (Session, LooseFile)]


def file_names() -> set[str]:
    return {
        name
        for model in tables()
        for field in model._meta.concrete_fields
        if isinstance(field, FileField)
        for name in model._base_manager.values_list(field.name, flat=True)
        if name
    }


def copy_file(name: str, check: Check | None, archive: zipfile.ZipFile) -> bool:
    if (file := open_whole(name, check)) is None:
        return False
    with file, archive.open(f"files/{name}", "w", force_zip64=True) as target:
        shutil.copyfileobj(file, target)
    return True


def copy_table(model: type[Model], archive: zipfile.ZipFile) -> list[str]:
    """Returns its columns."""
    columns = [field.attname for field in model._meta.concrete_fields]
    with archive.open(f"tables/{model._meta.label}.jsonl", "w", force_zip64=True) as target:
        for row in model._base_manager.order_by("pk").values_list(*columns).iterator(RECORDS_AT_ONCE):
            target.write(msgspec.json.encode(row) + b"\n")
    return columns
