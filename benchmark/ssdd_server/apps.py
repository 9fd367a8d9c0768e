from typing import Any

from django.apps import AppConfig
from django.core.management import call_command
from django.db.models.signals import post_migrate


class ServerConfig(AppConfig):
    name = "ssdd_server"
    label = "ssdd"
    verbose_name = "Benchmark"

    def ready(self) -> None:
        post_migrate.connect(create_cache_table, sender=self)


def create_cache_table(using: str, **_: Any) -> None:
    call_command("createcachetable", database=using, verbosity=0)
