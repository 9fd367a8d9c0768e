"""The first of three steps that turn metrics into data: the new tables and names.

PostgreSQL cannot alter a table in the transaction that filled it, so the data moves in a step of its own.
"""

from typing import Any

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import migrations, models


def new_id() -> models.BigAutoField:
    return models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")


def link(
    to: str, on_delete: Any = models.CASCADE, db_index: bool = False, related_name: str = "+", **options: Any
) -> models.ForeignKey:
    return models.ForeignKey(to, on_delete, related_name=related_name, db_index=db_index, **options)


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
        migrations.AddField(
            "board",
            "later_version",
            link("ssdd.labelversion", models.RESTRICT, db_index=True, null=True, blank=True),
        ),
        migrations.AddField(
            "evaluation", "digest", models.CharField(blank=True, db_index=True, max_length=64)
        ),
        migrations.AddField(
            "submission",
            "gflops",
            models.FloatField(
                "GFLOPs", blank=True, null=True, validators=[MinValueValidator(0), MaxValueValidator(1e6)]
            ),
        ),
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
            name="BoardMethod",
            fields=[
                ("id", new_id()),
                ("version", link("ssdd.labelversion", models.RESTRICT)),
                ("owner", link(settings.AUTH_USER_MODEL, db_index=True)),
                ("name", models.CharField(max_length=100)),
                ("submission", link("ssdd.submission", db_index=True)),
                ("run_ids", models.JSONField()),
                ("evaluation_ids", models.JSONField()),
                ("details", models.JSONField()),
                ("searched", models.TextField()),
                ("pretrained", models.BooleanField(null=True)),
                ("extra_data", models.BooleanField(null=True)),
                ("tta", models.BooleanField(null=True)),
                ("has_code", models.BooleanField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("version", "owner", "name"), name="one_method_a_name")
                ]
            },
        ),
        migrations.CreateModel(
            name="BoardRow",
            fields=[
                ("id", new_id()),
                ("version", link("ssdd.labelversion", models.RESTRICT)),
                ("subset", models.CharField(max_length=100)),
                ("method", link("ssdd.boardmethod", db_index=True)),
                ("runs", models.PositiveIntegerField()),
                ("submission", link("ssdd.submission")),
                ("submitted_at", models.DateTimeField()),
                ("ranking_value", models.FloatField(null=True)),
                ("interval_low", models.FloatField(null=True)),
                ("interval_high", models.FloatField(null=True)),
                ("packed_metrics", models.BinaryField()),
                ("packed_sd", models.BinaryField()),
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
            name="RunTotals",
            fields=[
                ("id", new_id()),
                ("method", link("ssdd.boardmethod", related_name="totals")),
                ("subset", models.CharField(max_length=100)),
                ("metrics", models.BinaryField()),
                ("estimate", models.BinaryField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("method", "subset"), name="one_total_a_subset")
                ]
            },
        ),
        migrations.CreateModel(
            name="StoredEstimate",
            fields=[
                ("id", new_id()),
                ("evaluation", link("ssdd.evaluation", related_name="estimates")),
                ("subset", models.CharField(max_length=100)),
                ("metric", models.CharField(max_length=50)),
                ("data", models.BinaryField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("evaluation", "subset", "metric"), name="one_estimate_a_column"
                    )
                ]
            },
        ),
    ]
