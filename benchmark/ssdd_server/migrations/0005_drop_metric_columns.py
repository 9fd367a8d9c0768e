"""The last step: what was copied, and what nothing reads, is dropped."""

from typing import Any

from django.db import migrations, models
from django.db.migrations.exceptions import IrreversibleError


def refuse_to_lose_scores(apps: Any, _: Any) -> None:
    """An empty database may go back, as it must to take in an older backup."""
    if apps.get_model("ssdd", "Board").objects.exists():
        raise IrreversibleError("Going back would lose the scores. Restore a backup of the older release.")


class Migration(migrations.Migration):
    dependencies = [("ssdd", "0004_copy_scores")]

    operations = [
        migrations.DeleteModel("Score"),
        migrations.RenameModel("NewScore", "Score"),
        migrations.AlterField(
            "score",
            "evaluation",
            models.ForeignKey("ssdd.evaluation", models.CASCADE, related_name="scores", db_index=False),
        ),
        migrations.RemoveField("result", "format"),
        migrations.RemoveField("result", "image_errors_json"),
        *(
            migrations.RemoveField("reportedresult", name)
            for name in ("AP", "AP50", "AP75", "APS", "APM", "APL")
        ),
        migrations.RunPython(migrations.RunPython.noop, refuse_to_lose_scores),
    ]
