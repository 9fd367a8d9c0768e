"""The first of three steps that turn metrics into data: the new tables and names.

PostgreSQL cannot alter a table in the transaction that filled it, so the data moves in a step of its own.
"""

from typing import Any

from django.db import migrations, models


def new_id() -> models.BigAutoField:
    return models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")


def link(to: str, on_delete: Any = models.CASCADE, db_index: bool = False) -> models.ForeignKey:
    return models.ForeignKey(to, on_delete, related_name="+", db_index=db_index)


STATUSES = [("queued", "Queued"), ("running", "Running"), ("scored", "Scored"), ("failed", "Failed")]


class Migration(migrations.Migration):
    dependencies = [("ssdd", "0002_moves_and_references")]

    operations = [
        migrations.RenameField("evaluation", "AP", "ranking_value"),
        migrations.AlterField("evaluation", "ranking_value", models.FloatField(blank=True, null=True)),
        migrations.RenameIndex("evaluation", new_name="jobs_of_a_rescore", old_name="jobs_of_a_run"),
        migrations.RenameField("change", "old_ap", "old_value"),
        migrations.RenameField("change", "new_ap", "new_value"),
        migrations.AlterField("change", "old_value", models.FloatField(null=True)),
        migrations.AlterField("change", "new_value", models.FloatField(null=True)),
        migrations.RenameField("change", "by_move", "at_version_change"),
        migrations.AlterField("board", "task", models.CharField(max_length=10)),
        migrations.AlterField("labelversion", "task", models.CharField(max_length=10)),
        migrations.AddField("board", "metric_keys", models.JSONField(default=list, editable=False)),
        migrations.AddField("reportedresult", "metrics", models.JSONField(default=dict, editable=False)),
        # Filling a new table is much quicker than rewriting the old one, whose name it takes in the end.
        migrations.CreateModel(
            name="NewScore",
            fields=[
                ("id", new_id()),
                ("evaluation", link("ssdd.evaluation")),
                ("subset", models.CharField(max_length=100)),
                ("metrics", models.JSONField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("evaluation", "subset"), name="one_score_per_subset")
                ]
            },
        ),
        migrations.CreateModel(
            name="BoardRow",
            fields=[
                ("id", new_id()),
                ("version", link("ssdd.labelversion", models.RESTRICT)),
                ("subset", models.CharField(max_length=100)),
                ("runs", models.PositiveIntegerField()),
                ("submission", link("ssdd.submission")),
                ("evaluation", link("ssdd.evaluation", db_index=True)),
                ("submitted_at", models.DateTimeField()),
                ("ranking_value", models.FloatField(null=True)),
                ("interval_low", models.FloatField(null=True)),
                ("interval_high", models.FloatField(null=True)),
                ("packed_metrics", models.BinaryField()),
            ],
            options={
                "indexes": [
                    models.Index(
                        fields=["version", "subset", "-ranking_value", "submitted_at", "submission"],
                        name="ranking",
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("submission", "version", "subset"), name="one_row_per_subset"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="MetricUpdate",
            fields=[
                ("id", new_id()),
                ("status", models.CharField(choices=STATUSES, default="queued", max_length=10)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("lease_until", models.DateTimeField(blank=True, null=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("finished_at", models.DateTimeField(blank=True, null=True)),
                ("error", models.TextField(blank=True)),
                ("evaluation", models.OneToOneField("ssdd.evaluation", models.CASCADE, related_name="+")),
            ],
        ),
    ]
