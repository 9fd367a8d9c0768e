import gzip
import json
import zlib
from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.core.files.storage import default_storage
from django.db import migrations, models

REFERENCE_OWNER = "SSDD reference"
DELETION = 3  # in the staff log


def note_costly_files(apps: Any, _: Any) -> None:
    apps.get_model("ssdd", "Submission").objects.filter(file_size__gt=16 * 2**20).update(costly=True)


def note_withdrawn_images(apps: Any, _: Any) -> None:
    for dataset in apps.get_model("ssdd", "Dataset").objects.all():
        snapshots = list(dataset.snapshots.order_by("pk"))
        if len(snapshots) < 2:
            continue
        images = [test_images(snapshot.file.name) for snapshot in snapshots]
        for snapshot, own in zip(snapshots, images, strict=True):
            # A snapshot with no image in common is of another dataset, which was loaded by mistake.
            related = [other for other in images if not own.keys().isdisjoint(other)]
            snapshot.withdrawn = {
                name: id for other in related for name, id in other.items() if name not in own
            }
            snapshot.save(update_fields=["withdrawn"])


def test_images(snapshot_file: str) -> dict[str, int]:
    """Each id by name. A lost file must not stop the upgrade."""
    try:
        with default_storage.open(snapshot_file) as file:
            test = json.loads(gzip.decompress(file.read()))["test"]
    except FileNotFoundError, gzip.BadGzipFile, EOFError, zlib.error, ValueError:
        return {}
    return dict(zip(test["names"], test["ids"], strict=True))


def note_reference_detectors(apps: Any, _: Any) -> None:
    """The first release entered its detectors at every start, so one that is absent was deleted."""
    owner = apps.get_model("auth", "User").objects.filter(username=REFERENCE_OWNER)
    deletions = apps.get_model("admin", "LogEntry").objects.filter(action_flag=DELETION)
    if not (owner.exists() or deletions.filter(object_repr=REFERENCE_OWNER).exists()):
        return
    entries = apps.get_model("ssdd", "Submission").objects.filter(owner__in=owner)
    for board in apps.get_model("ssdd", "Board").objects.all():
        if board.dataset.name == "ssdd":
            names = ["cfar", "nano"] if board.task == "bbox" else ["cfar"]
        else:
            names = ["cfar"] if board.dataset.images.exists() else []
        for name in names:
            entry = entries.filter(idempotency_key=f"{name} on {board.dataset.name}/{board.task}").first()
            apps.get_model("ssdd", "ReferenceDetector").objects.create(
                board=board, name=name, submission=entry
            )


class Migration(migrations.Migration):
    dependencies = [
        ("ssdd", "0001_initial"),
        ("admin", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="change",
            name="by_move",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="rescore",
            name="cancelled",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="snapshot",
            name="withdrawn",
            field=models.JSONField(default=dict, editable=False),
        ),
        migrations.AddField(
            model_name="submission",
            name="changed_at",
            field=models.DateTimeField(default=django.utils.timezone.now, editable=False),
        ),
        migrations.AddField(
            model_name="submission",
            name="costly",
            field=models.BooleanField(default=False),
        ),
        migrations.CreateModel(
            name="ReferenceDetector",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                (
                    "board",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="ssdd.board",
                    ),
                ),
                (
                    "submission",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="ssdd.submission",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("board", "name"), name="one_entry_a_detector")
                ],
            },
        ),
        migrations.RunPython(note_costly_files, migrations.RunPython.noop),
        migrations.RunPython(note_withdrawn_images, migrations.RunPython.noop),
        migrations.RunPython(note_reference_detectors, migrations.RunPython.noop),
    ]
