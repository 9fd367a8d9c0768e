from django.db import models


class LooseFile(models.Model):
    """A stored file that no row owns, yet or any more. If a crash leaves one, the sweep removes it."""

    name = models.CharField(max_length=255, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name
