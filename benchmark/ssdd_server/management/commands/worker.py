from typing import Any

from ...serving import roles, startup
from ...serving.supervisor import supervise
from ..base import SiteCommand


class Command(SiteCommand):
    help = "Score submissions: through Celery with REDIS_URL, otherwise straight off the database."

    def run(self, **options: Any) -> None:
        startup.warm_up()
        supervise(roles.workers())
