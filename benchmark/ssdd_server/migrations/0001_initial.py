import django.core.validators
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import ssdd_server.models.submissions


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Dataset",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.SlugField(unique=True)),
                ("title", models.CharField(max_length=200)),
                ("synthetic", models.BooleanField(default=False)),
            ],
            options={
                "ordering": ["synthetic", "id"],
            },
        ),
        migrations.CreateModel(
            name="Evaluation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("scored", "Scored"),
                            ("failed", "Failed"),
                        ],
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("lease_until", models.DateTimeField(blank=True, null=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("finished_at", models.DateTimeField(blank=True, null=True)),
                ("error", models.TextField(blank=True)),
                ("AP", models.FloatField(blank=True, null=True, verbose_name="AP")),
            ],
        ),
        migrations.CreateModel(
            name="LabelVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "task",
                    models.CharField(
                        choices=[("bbox", "boxes"), ("rbox", "rotated boxes"), ("segm", "masks")],
                        max_length=10,
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("label_hash", models.CharField(max_length=64)),
                ("content_hash", models.CharField(max_length=64)),
                ("protocol", models.PositiveIntegerField()),
                ("subsets", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="LooseFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=255, unique=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Result",
            fields=[
                (
                    "evaluation",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="result",
                        serialize=False,
                        to="ssdd.evaluation",
                    ),
                ),
                ("format", models.PositiveSmallIntegerField(default=1)),
                ("report_json", models.TextField()),
                ("curves_json", models.TextField()),
                ("image_errors_json", models.TextField()),
            ],
        ),
        migrations.AddField(
            model_name="evaluation",
            name="version",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="evaluations",
                to="ssdd.labelversion",
            ),
        ),
        migrations.CreateModel(
            name="Board",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "task",
                    models.CharField(
                        choices=[("bbox", "boxes"), ("rbox", "rotated boxes"), ("segm", "masks")],
                        max_length=10,
                    ),
                ),
                ("revision", models.PositiveBigIntegerField(default=0)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="boards", to="ssdd.dataset"
                    ),
                ),
                (
                    "next_version",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="ssdd.labelversion",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="ssdd.labelversion"
                    ),
                ),
            ],
            options={
                "ordering": ["dataset", "task"],
            },
        ),
        migrations.CreateModel(
            name="ReportedResult",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("method", models.CharField(max_length=100)),
                ("backbone", models.CharField(blank=True, max_length=100)),
                (
                    "AP",
                    models.FloatField(
                        blank=True,
                        help_text="As a fraction: 0.573",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1),
                        ],
                        verbose_name="AP",
                    ),
                ),
                (
                    "AP50",
                    models.FloatField(
                        blank=True,
                        help_text="As a fraction: 0.573",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1),
                        ],
                        verbose_name="AP50",
                    ),
                ),
                (
                    "AP75",
                    models.FloatField(
                        blank=True,
                        help_text="As a fraction: 0.573",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1),
                        ],
                        verbose_name="AP75",
                    ),
                ),
                (
                    "APS",
                    models.FloatField(
                        blank=True,
                        help_text="As a fraction: 0.573",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1),
                        ],
                        verbose_name="APS",
                    ),
                ),
                (
                    "APM",
                    models.FloatField(
                        blank=True,
                        help_text="As a fraction: 0.573",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1),
                        ],
                        verbose_name="APM",
                    ),
                ),
                (
                    "APL",
                    models.FloatField(
                        blank=True,
                        help_text="As a fraction: 0.573",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1),
                        ],
                        verbose_name="APL",
                    ),
                ),
                (
                    "fps",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="FPS",
                    ),
                ),
                ("source", models.CharField(help_text="The citation", max_length=300)),
                (
                    "url",
                    models.URLField(
                        blank=True,
                        max_length=500,
                        validators=[django.core.validators.URLValidator(["http", "https"])],
                        verbose_name="link",
                    ),
                ),
                (
                    "split",
                    models.CharField(
                        blank=True, help_text="Leave it empty if the paper does not say", max_length=200
                    ),
                ),
                ("note", models.CharField(blank=True, max_length=300)),
                (
                    "board",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="reported", to="ssdd.board"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Resamples",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("subset", models.CharField(max_length=100)),
                ("values", models.BinaryField()),
                (
                    "evaluation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="resamples",
                        to="ssdd.evaluation",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Rescore",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("description", models.CharField(max_length=200)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("finished_at", models.DateTimeField(blank=True, null=True)),
                (
                    "started_by",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "re-score",
            },
        ),
        migrations.AddField(
            model_name="evaluation",
            name="rescore",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="evaluations",
                to="ssdd.rescore",
            ),
        ),
        migrations.CreateModel(
            name="Snapshot",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("file", models.FileField(max_length=255, upload_to="")),
                ("correction", models.CharField(blank=True, max_length=300)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="snapshots",
                        to="ssdd.dataset",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="labelversion",
            name="snapshot",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="versions", to="ssdd.snapshot"
            ),
        ),
        migrations.CreateModel(
            name="Submission",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=ssdd_server.models.submissions.new_id,
                        editable=False,
                        max_length=12,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("public", models.BooleanField(default=False)),
                ("reference", models.BooleanField(default=False)),
                ("idempotency_key", models.CharField(blank=True, max_length=200)),
                ("fingerprint", models.CharField(blank=True, max_length=64)),
                ("method", models.CharField(max_length=100)),
                ("authors", models.CharField(blank=True, max_length=300)),
                ("affiliation", models.CharField(blank=True, max_length=200)),
                ("description", models.TextField(blank=True, max_length=2000)),
                (
                    "paper_url",
                    models.URLField(
                        blank=True,
                        max_length=500,
                        validators=[django.core.validators.URLValidator(["http", "https"])],
                        verbose_name="paper link",
                    ),
                ),
                (
                    "code_url",
                    models.URLField(
                        blank=True,
                        max_length=500,
                        validators=[django.core.validators.URLValidator(["http", "https"])],
                        verbose_name="code link",
                    ),
                ),
                ("backbone", models.CharField(blank=True, max_length=100)),
                ("input_size", models.CharField(blank=True, max_length=50)),
                (
                    "parameters",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000000.0),
                        ],
                        verbose_name="parameters (millions)",
                    ),
                ),
                (
                    "fps",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000000.0),
                        ],
                        verbose_name="FPS",
                    ),
                ),
                ("hardware", models.CharField(blank=True, max_length=100)),
                ("pretrained", models.BooleanField(blank=True, null=True)),
                ("extra_data", models.BooleanField(blank=True, null=True)),
                ("tta", models.BooleanField(blank=True, null=True, verbose_name="test-time augmentation")),
                ("file", models.FileField(max_length=255, upload_to="")),
                ("file_name", models.CharField(max_length=255)),
                ("file_size", models.PositiveBigIntegerField()),
                ("id_map", models.FileField(blank=True, max_length=255, upload_to="")),
                ("reading", models.JSONField()),
                (
                    "hold",
                    models.CharField(
                        choices=[
                            ("none", "None"),
                            ("held", "Held"),
                            ("released", "Released"),
                            ("rejected", "Rejected"),
                        ],
                        default="none",
                        max_length=10,
                    ),
                ),
                ("hold_reason", models.TextField(blank=True)),
                ("review_note", models.TextField(blank=True)),
                (
                    "board",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="submissions",
                        to="ssdd.board",
                    ),
                ),
                (
                    "evaluation",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="ssdd.evaluation",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="submissions",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Score",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("subset", models.CharField(max_length=100)),
                ("runs", models.PositiveIntegerField(default=0)),
                ("AP_low", models.FloatField(null=True)),
                ("AP_high", models.FloatField(null=True)),
                ("AP", models.FloatField(null=True)),
                ("AP50", models.FloatField(null=True)),
                ("AP75", models.FloatField(null=True)),
                ("APS", models.FloatField(null=True)),
                ("APM", models.FloatField(null=True)),
                ("APL", models.FloatField(null=True)),
                ("AR1", models.FloatField(null=True)),
                ("AR10", models.FloatField(null=True)),
                ("AR100", models.FloatField(null=True)),
                ("ARS", models.FloatField(null=True)),
                ("ARM", models.FloatField(null=True)),
                ("ARL", models.FloatField(null=True)),
                ("APS_ssdd", models.FloatField(null=True)),
                ("APM_ssdd", models.FloatField(null=True)),
                ("APL_ssdd", models.FloatField(null=True)),
                ("AP50_voc07", models.FloatField(null=True)),
                ("precision", models.FloatField(null=True)),
                ("recall", models.FloatField(null=True)),
                ("F1", models.FloatField(null=True)),
                ("F1_threshold", models.FloatField(null=True)),
                (
                    "evaluation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="scores",
                        to="ssdd.evaluation",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="ssdd.labelversion",
                    ),
                ),
                (
                    "submission",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="scores",
                        to="ssdd.submission",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="evaluation",
            name="submission",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="evaluations",
                to="ssdd.submission",
            ),
        ),
        migrations.CreateModel(
            name="Change",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("old_ap", models.FloatField(null=True, verbose_name="old AP")),
                ("new_ap", models.FloatField(null=True, verbose_name="new AP")),
                ("old_rank", models.PositiveIntegerField(null=True)),
                ("new_rank", models.PositiveIntegerField(null=True)),
                ("error", models.TextField(blank=True)),
                (
                    "rescore",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="changes", to="ssdd.rescore"
                    ),
                ),
                (
                    "submission",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="ssdd.submission"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="HeldSubmission",
            fields=[],
            options={
                "verbose_name_plural": "held submissions",
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("ssdd.submission",),
        ),
        migrations.CreateModel(
            name="Token",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("prefix", models.CharField(max_length=12)),
                ("sha256", models.CharField(max_length=64, unique=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("last_used_at", models.DateTimeField(blank=True, null=True)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tokens",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Usage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("accepted", models.BooleanField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "submission",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="ssdd.submission",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Image",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                ("file", models.FileField(max_length=255, upload_to="")),
                ("sha256", models.CharField(max_length=64)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="images", to="ssdd.dataset"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("dataset", "name"), name="one_image_a_name")],
            },
        ),
        migrations.AddConstraint(
            model_name="board",
            constraint=models.UniqueConstraint(fields=("dataset", "task"), name="one_board_a_task"),
        ),
        migrations.AddConstraint(
            model_name="resamples",
            constraint=models.UniqueConstraint(
                fields=("evaluation", "subset"), name="one_resampling_a_subset"
            ),
        ),
        migrations.AddIndex(
            model_name="submission",
            index=models.Index(fields=["owner", "board", "method"], name="ssdd_submis_owner_i_299a56_idx"),
        ),
        migrations.AddConstraint(
            model_name="submission",
            constraint=models.UniqueConstraint(
                condition=models.Q(("idempotency_key", ""), _negated=True),
                fields=("owner", "idempotency_key"),
                name="one_submission_a_key",
            ),
        ),
        migrations.AddIndex(
            model_name="score",
            index=models.Index(
                condition=models.Q(("runs__gt", 0)),
                fields=["version", "subset", "-AP", "runs", "submission"],
                name="board_rows",
            ),
        ),
        migrations.AddConstraint(
            model_name="score",
            constraint=models.UniqueConstraint(
                fields=("submission", "version", "subset"), name="one_score_a_subset"
            ),
        ),
        migrations.AddIndex(
            model_name="evaluation",
            index=models.Index(fields=["status", "rescore", "id"], name="job_queue"),
        ),
        migrations.AddIndex(
            model_name="evaluation",
            index=models.Index(fields=["submission", "version"], name="history"),
        ),
        migrations.AddIndex(
            model_name="evaluation",
            index=models.Index(fields=["rescore", "submission"], name="jobs_of_a_run"),
        ),
        migrations.AddIndex(
            model_name="usage",
            index=models.Index(
                fields=["user", "accepted", "created_at"], name="ssdd_usage_user_id_6bb734_idx"
            ),
        ),
    ]
