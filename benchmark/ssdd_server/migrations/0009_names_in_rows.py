from django.apps.registry import Apps
from django.db import migrations, models


def have_rows_made_again(apps: Apps, _: object) -> None:
    """The site's next start does it, and gives each row the names of its owner and its team."""
    apps.get_model("ssdd", "Board").objects.update(metric_keys=[])


class Migration(migrations.Migration):
    dependencies = [("ssdd", "0008_costs_of_rows")]
    operations = [
        migrations.AddIndex("submission", models.Index(fields=["created_at", "id"], name="newest_entries")),
        migrations.RemoveIndex("boardrow", "ranking"),
        migrations.AddIndex(
            "boardrow",
            models.Index(
                fields=[
                    "version",
                    "subset",
                    "-ranking_value",
                    "submitted_at",
                    "submission",
                    "packed_metrics",
                ],
                name="ranking",
            ),
        ),
        migrations.RunPython(have_rows_made_again, migrations.RunPython.noop),
    ]
